"""A tune as musicians write it down, for ABC and MusicXML alike.

Here steps count from the bar line at or before the tune's step 0, so every bar starts on a multiple of its length.
"""
