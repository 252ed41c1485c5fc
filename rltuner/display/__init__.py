"""Tunes to see and hear: piano roll, score, sound and page."""
