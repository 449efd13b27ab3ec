"""Draws in the style of reference sketches, with a line detector and a renderer."""
