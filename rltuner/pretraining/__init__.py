"""Learning a prior from real tunes."""
