"""Each setting's type, default, limits and help, declared once for flags, Python and files."""
