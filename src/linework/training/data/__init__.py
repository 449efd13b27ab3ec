"""Finds and reads training pictures."""
