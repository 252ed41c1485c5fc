"""Working with a `Score`: playing it out, writing notes into it, and keeping it in step with its tune."""
