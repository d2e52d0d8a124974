"""The checker of the hardware's rules."""
