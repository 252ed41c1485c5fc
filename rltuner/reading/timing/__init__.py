"""The beat, metre and bar lines of a MIDI file, where the file does not give them."""
