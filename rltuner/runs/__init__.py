"""Our run directory: passive storage, with no TensorFlow."""
