"""Draws what the page shows, as a quick draft and then in full."""
