"""Static figures of a graph."""
