"""What every layer uses: errors, vectors, checks of values, long work, caches and safe files."""
