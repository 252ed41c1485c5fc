"""The objective, and the terms that it is made of."""
