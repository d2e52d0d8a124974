"""Valhall assembly text, in the syntax of Mesa's disassembler."""
