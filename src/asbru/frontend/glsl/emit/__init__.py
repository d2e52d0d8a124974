"""Emits NIR from the checked tree. A value is a list: its scalars, vectors or columns."""
