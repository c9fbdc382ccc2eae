"""Taxonomies that are tables. Each reader is named after its row in `formats.py`."""
