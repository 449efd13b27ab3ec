"""The formats that hold layers: PSD and OpenRaster."""
