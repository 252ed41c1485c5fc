"""The plan of a song: its sections, the bars of its lines and the rhythm of its syllables."""
