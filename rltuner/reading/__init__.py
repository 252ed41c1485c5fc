"""From a parsed file to a tune: its part, line, bars and key."""
