"""One file an algorithm. An `Algorithm` in this folder is found, and takes its name from its file."""
