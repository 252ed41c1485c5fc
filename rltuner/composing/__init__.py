"""Sampling, and composing to order."""
