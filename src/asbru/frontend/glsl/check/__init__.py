"""Type checking, overload resolution and the other semantic rules of GLSL."""
