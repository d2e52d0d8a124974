"""Reads the NIR that Mesa prints, and turns it into a linked asbru shader."""
