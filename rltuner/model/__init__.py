"""The model file, its input features and the NumPy forward pass."""
