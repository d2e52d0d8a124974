"""The lexer and the preprocessor: source text to tokens."""
