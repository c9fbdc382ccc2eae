"""From names, taxonomies and annotations to a `LabelGraph`."""
