"""Instruction selection: NIR to machine IR."""
