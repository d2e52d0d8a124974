"""Machine-IR passes that save Valhall instructions, or move them to a less busy unit."""
