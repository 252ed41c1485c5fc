"""Tune a melody RNN with reinforcement learning, and compose with it."""

__version__ = "1.0.0"
