"""Scores drawings against an artist's, and reports on them."""
