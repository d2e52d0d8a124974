"""Random GLSL ES 3.20 programs with no undefined behaviour."""
