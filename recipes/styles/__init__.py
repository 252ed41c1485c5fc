"""How the `styles` model is made: see docs/models.md."""
