"""Clauses to bits and back."""
