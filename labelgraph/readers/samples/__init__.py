"""Features and annotations. `annotated` is the way in.

A source is read by its row in `formats`, into a `Dataset`. Tables of every format become `series`, whose columns get
their roles in `table_roles`. Then `matching` turns the file's labels into the graph's nodes, `joining` pairs data with
separate annotations, and `feature_layout` gives all files the form of the training data.
"""
