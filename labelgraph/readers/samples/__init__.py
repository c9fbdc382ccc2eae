"""Features and annotations."""
