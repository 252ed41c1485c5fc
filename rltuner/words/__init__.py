"""Words to be sung: their stanzas, lines, syllables and stress."""
