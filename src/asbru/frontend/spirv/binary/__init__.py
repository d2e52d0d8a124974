"""The binary form of a SPIR-V module."""
