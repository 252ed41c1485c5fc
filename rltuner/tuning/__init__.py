"""Tuning a prior: the plan, the loop and the algorithms."""
