"""Draws each face in a window of its own, with one of two backbones."""
