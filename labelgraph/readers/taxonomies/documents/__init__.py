"""Taxonomies and label lists that have a syntax of their own."""
