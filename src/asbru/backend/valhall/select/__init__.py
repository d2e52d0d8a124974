"""Selection of the instructions that only Valhall has."""
