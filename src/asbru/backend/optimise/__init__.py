"""Optimisations of the machine IR that suit every target."""
