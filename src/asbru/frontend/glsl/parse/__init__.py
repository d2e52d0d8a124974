"""The parser: tokens to a typed tree. It calls the checker as it reads."""
