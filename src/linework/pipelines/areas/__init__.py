"""What goes between the lines of any pipeline's drawing: tones and flats."""
