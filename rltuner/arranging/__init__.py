"""Chords and further voices for a melody, in NumPy."""
