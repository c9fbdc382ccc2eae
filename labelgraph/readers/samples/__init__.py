"""Features and annotations. `annotated.py` is the way in, and `formats.py` holds the table of formats.

A source is read by its reader in `by_format/`, into a `Dataset` of `content/`. The columns of a table get their roles
in `tables/`, by what `cells/` makes of their cells. Then `alignment/` turns the file's labels into the graph's nodes,
pairs data with separate annotations, and gives all files the form of the training data.
"""
