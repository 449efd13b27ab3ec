"""Training sets: each picture in several styles, on one computer or on a Ray cluster."""
