"""Labels photos with larger models, and trains the networks that draw them."""
