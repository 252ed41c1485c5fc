"""Codecs only: bytes to an `Arrangement`, and a `Tune` to bytes."""
