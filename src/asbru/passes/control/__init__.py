"""Passes that reshape control flow, or move code across it."""
