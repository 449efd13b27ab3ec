"""Work on many pictures at a time."""
