"""Valhall in the simulator: what differs from the shared arithmetic, messages and scheduler."""
