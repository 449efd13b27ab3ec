"""The networks that find faces and draw portraits."""
