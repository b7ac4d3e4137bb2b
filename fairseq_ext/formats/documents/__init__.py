"""Documents whose text can be replaced while all else stays: one module for each format."""
