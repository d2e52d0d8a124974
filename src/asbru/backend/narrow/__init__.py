"""Runs mediump arithmetic in 16 bits, two operations to an instruction."""
