"""Joining the label lists or graphs of several data sets into one graph."""

from labelgraph.construction.merging.merged_graph import merge

__all__ = ["merge"]
