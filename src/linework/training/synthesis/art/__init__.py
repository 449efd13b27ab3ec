"""Synthetic colour art with known strokes."""
