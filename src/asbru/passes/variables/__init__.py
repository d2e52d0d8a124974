"""Passes that turn variables into SSA values, selects, uniforms or scratch memory."""
