"""Image processing as plain functions: arrays in, arrays out."""
