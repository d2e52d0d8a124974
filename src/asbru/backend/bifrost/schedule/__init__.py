"""Packs instructions into tuples and clauses, and gives the result its registers."""
