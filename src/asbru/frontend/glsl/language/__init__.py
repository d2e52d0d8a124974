"""What each version and extension of GLSL provides."""
