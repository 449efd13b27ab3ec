"""From pixels to curves."""
