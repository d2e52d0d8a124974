"""Lowers all of NIR to the *core form*: the few operations that the back end selects."""
