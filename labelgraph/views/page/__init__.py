"""The interactive page: its content, its style and its scripts, written out as one HTML file."""
