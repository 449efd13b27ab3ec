"""Turns raster ink into Bézier strokes and shapes."""
