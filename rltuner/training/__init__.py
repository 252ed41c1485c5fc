"""Everything that learns. The modules that need TensorFlow get it from `backend`."""
