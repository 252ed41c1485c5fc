"""Many files at once: walking sources, the cache, and strains."""
