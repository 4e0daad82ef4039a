"""What every layer uses: errors, vectors, checks of values, long work and safe files."""
