"""Work that takes a while and reports its progress: downloads and learning."""
