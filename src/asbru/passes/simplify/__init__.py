"""Scalarisation, constant folding, value numbering and dead-code elimination."""
