"""Facts about a shader that passes ask for. Nothing here changes it."""
