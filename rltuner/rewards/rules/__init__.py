"""Rules: causal functions from a batch of melodies to a number for each step."""
