"""Flat greys, flat colours and dot screens: making them, and taking screens out of a scan."""
