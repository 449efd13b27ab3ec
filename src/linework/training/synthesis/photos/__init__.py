"""Labels for photos, and variations on studio portraits."""
