"""Buffers, textures, samplers and images, which both engines share."""
