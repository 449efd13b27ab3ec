"""Strokes as vectors: finding them in a photo, following skeletons, straightening and inking."""
