"""What a data set holds: its entries, their captions and splits, its index and its shards."""
