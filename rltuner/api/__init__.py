"""The public faces, and the results that they give."""
