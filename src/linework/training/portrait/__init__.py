"""StyleSketch: an artist's portrait style, learned on the features of a frozen prior."""
