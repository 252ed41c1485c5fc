"""A listener's taste, learned from a few ratings."""
