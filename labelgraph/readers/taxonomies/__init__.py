"""Label lists and taxonomies."""
