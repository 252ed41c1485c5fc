"""Random streams are keyed by the seed, one of these, and the step, so there is no generator state to save."""

COMPOSING, REPLAYING, EVALUATING, CONFIRMING = range(4)
