"""Reading and writing music."""
