"""Passes that decide how exactly, and in how many bits, each value is computed."""
