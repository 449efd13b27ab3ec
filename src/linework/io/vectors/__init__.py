"""Turns raster ink into the strokes and shapes that SVG, PDF and DXF are written from."""
