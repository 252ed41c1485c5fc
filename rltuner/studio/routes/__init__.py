"""What the page may ask for, one file a screen. Each view reads the request, calls the API and gives JSON."""
