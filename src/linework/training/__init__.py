"""Networks, their training data and their training. Needs the `train` extra."""
