"""Statistics, distance to real tunes, plots and the report."""
