"""Written accompaniments: a tune's chords as parts for a piano, a guitar or a bass."""
