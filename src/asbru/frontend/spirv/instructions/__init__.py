"""The translation of each kind of SPIR-V instruction to NIR."""
