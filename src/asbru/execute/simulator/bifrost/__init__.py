"""Runs Bifrost clauses."""
