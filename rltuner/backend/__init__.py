"""All that runs in TensorFlow, which is imported on first use."""
