"""Runs a program on generated inputs and compares its outputs with a reference's. Private."""
