"""Draws photos, lineless paintings and renders: closed, ranked contours, detail strokes, and faces."""
