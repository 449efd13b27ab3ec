"""A page to draw in. The server owns the one state, and the page shows it and sends actions."""
