"""Parsers for label lists, taxonomies, annotations and features: one file a format."""
