"""The vocabulary of everything else: events, keys, metres, chords and tunes."""
