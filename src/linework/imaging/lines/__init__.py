"""From probability maps and soft ink to clean, closed centre lines."""
