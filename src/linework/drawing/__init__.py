"""Reading pictures, drawing them and writing the result. Needs no torch."""
