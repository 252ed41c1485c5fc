"""`rltuner studio`: a local page over the public API. `routes/` answers it, and `page/` is the page itself."""
