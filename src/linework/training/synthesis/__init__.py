"""Training pairs in many styles, made from a few real ones."""
