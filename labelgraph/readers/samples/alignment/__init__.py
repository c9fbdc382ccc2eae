"""Fitting what was read to the graph's nodes, to separate annotations, and to the training data's features."""
