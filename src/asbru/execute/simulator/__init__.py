"""The simulator: runs Bifrost or Valhall machine code over many threads at once. Private."""
