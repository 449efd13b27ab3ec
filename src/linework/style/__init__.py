"""A style, its file, and what is measured from a reference sketch."""
