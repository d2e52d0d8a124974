"""Passes that regroup inexact float arithmetic to save instructions."""
