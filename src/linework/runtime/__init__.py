"""Runs trained networks with ONNX Runtime, and describes each kind of model."""
