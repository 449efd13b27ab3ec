"""What goes on the page beside plain strokes: their weights, accents, blacks, shading and lettering."""
