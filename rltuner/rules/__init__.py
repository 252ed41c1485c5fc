"""Rewards as pure functions of a whole batch."""
