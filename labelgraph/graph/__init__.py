"""The graph: its nodes and edges, its checks, its file and its conversions."""

from labelgraph.graph.label_graph import LabelGraph

__all__ = ["LabelGraph"]
