"""Layered graphs of positive and negative label relations.

Names are imported on first use, so `import labelgraph` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelgraph import metrics as metrics
    from labelgraph.construction.attributes import add_attributes as add_attributes
    from labelgraph.construction.cooccurrence import learn_edges as learn_edges
    from labelgraph.construction.from_names import build as build
    from labelgraph.construction.merging import merge as merge
    from labelgraph.construction.provenance import recipe_of as recipe_of
    from labelgraph.construction.recipe import from_recipe as from_recipe
    from labelgraph.construction.senses import choose_senses as choose_senses
    from labelgraph.construction.taxonomy import from_taxonomy as from_taxonomy
    from labelgraph.construction.vectors import with_vectors as with_vectors
    from labelgraph.errors import InputError as InputError
    from labelgraph.errors import LabelGraphError as LabelGraphError
    from labelgraph.graph import LabelGraph as LabelGraph
    from labelgraph.graph.convert import from_networkx as from_networkx
    from labelgraph.graph.convert import to_networkx as to_networkx
    from labelgraph.graph.edges import Edges as Edges
    from labelgraph.graph.edges import Reason as Reason
    from labelgraph.graph.npz import load as load
    from labelgraph.graph.npz import save as save
    from labelgraph.graph.sense import Sense as Sense
    from labelgraph.reasoning.contradictions import contradictions as contradictions
    from labelgraph.reasoning.decider import Decider as Decider
    from labelgraph.reasoning.node_scores import node_scores as node_scores
    from labelgraph.reasoning.refuted import refuted_edges as refuted_edges
    from labelgraph.views.drawing import draw as draw
    from labelgraph.views.exporting import export as export
    from labelgraph.wordnet.relatedness import relatedness as relatedness
    from labelgraph.wordnet.relatedness import synset_names as synset_names
    from labelgraph.wordnet.search import search_senses as search_senses

_HOMES = {
    "Decider": "reasoning.decider",
    "Edges": "graph.edges",
    "InputError": "errors",
    "LabelGraph": "graph",
    "LabelGraphError": "errors",
    "Reason": "graph.edges",
    "Sense": "graph.sense",
    "add_attributes": "construction.attributes",
    "build": "construction.from_names",
    "choose_senses": "construction.senses",
    "contradictions": "reasoning.contradictions",
    "draw": "views.drawing",
    "export": "views.exporting",
    "from_networkx": "graph.convert",
    "from_recipe": "construction.recipe",
    "from_taxonomy": "construction.taxonomy",
    "learn_edges": "construction.cooccurrence",
    "load": "graph.npz",
    "merge": "construction.merging",
    "recipe_of": "construction.provenance",
    "node_scores": "reasoning.node_scores",
    "refuted_edges": "reasoning.refuted",
    "relatedness": "wordnet.relatedness",
    "save": "graph.npz",
    "search_senses": "wordnet.search",
    "synset_names": "wordnet.relatedness",
    "to_networkx": "graph.convert",
    "with_vectors": "construction.vectors",
}
__all__ = [*_HOMES, "metrics"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("labelgraph.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'labelgraph' has no attribute {name!r}")
    return getattr(import_module(f"labelgraph.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
