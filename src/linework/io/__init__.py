"""The files that drawings are written to, one module for each kind."""
