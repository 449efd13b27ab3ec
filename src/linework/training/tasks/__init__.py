"""One training task for each network: its data and its losses."""
