"""Random GLSL ES 3.10 programs with no undefined behaviour. Private."""
