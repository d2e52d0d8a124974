"""From machine IR with registers to bytes."""
