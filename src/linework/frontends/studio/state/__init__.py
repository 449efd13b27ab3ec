"""The studio's one state, and the pictures, styles and settings that it is made of."""
