"""Selection of the instructions that only Bifrost has."""
