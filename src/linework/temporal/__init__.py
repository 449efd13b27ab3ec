"""Motion between frames, and steadying the lines of a clip."""
