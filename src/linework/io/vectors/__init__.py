"""Turns raster ink into strokes and shapes, and writes them as SVG, PDF or DXF."""
