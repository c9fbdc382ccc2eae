"""One graph from the graphs of several sources."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.collector import collector_paused
from labelgraph.construction.from_names import build
from labelgraph.construction.merging.exclusions import carried_exclusions
from labelgraph.construction.merging.identity import Node, joined, mentions_of
from labelgraph.construction.merging.nesting import kinds, layers_of, without_cycles
from labelgraph.construction.merging.report import merge_record, merge_text
from labelgraph.construction.provenance import recorded
from labelgraph.construction.vectors import with_vectors
from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import IS_A, Edges, Reason
from labelgraph.graph.label_sources import LabelSource, label_sources, source_records
from labelgraph.graph.npz import is_graph_file, load
from labelgraph.graph.structure import mask, reachable
from labelgraph.progress import log
from labelgraph.readers.taxonomies.labels import Labels
from labelgraph.wordnet.database import open_wordnet

Same = Mapping[str, str | Sequence[str]] | Iterable[str | Sequence[str]]
Places = Sequence[NDArray[np.int64]]
"""For each source, the merged node of each of its nodes, or -1."""


@collector_paused()
def merge(
    sources: Iterable[LabelGraph | Labels],
    same: Same | None = None,
    *,
    apart: Iterable[str] = (),
    wordnet: PathLike | None = None,
) -> LabelGraph:
    """One graph for several data sets. Equal labels become one, and a general label lies above a specific one.

    The labels are the first source's, and then each later source's new ones. What was joined is logged, and kept in
    `provenance["merged"]`.

    Args:
        sources: Graphs, graph files, shipped graphs' names, label lists or label files.
        same: `{label: label}` or `{label: [labels]}`: more names that stand for one label.
        apart: Labels to join with no other, and to put neither above nor below one.
        wordnet: A folder or zip, if not the usual one.

    >>> graph = merge([["sofa", "dog", "lamp"], ["couch", "poodle", "light"]], same={"lamp": "light"})
    >>> graph.labels
    ('sofa', 'dog', 'lamp', 'poodle')
    >>> graph.layers["general"]
    ('dog',)
    """
    given = [] if isinstance(sources, str | os.PathLike | Mapping | LabelGraph) else list(sources)
    if len(given) < 2:
        raise InputError("merge takes a list of two or more graphs or label lists.")
    declared, kept_apart = _declared(same or {}), [apart] if isinstance(apart, str) else list(apart)
    graphs, database = [_graph_of(source, wordnet) for source in given], open_wordnet(wordnet)
    mentions = [mentions_of(number, graph, set(kept_apart), database) for number, graph in enumerate(graphs)]
    nodes = _without_doubled_concepts(joined(mentions, declared, set(kept_apart), database))
    places = [np.full(len(graph.names), -1) for graph in graphs]
    for number, node in enumerate(nodes):
        for mention in node.mentions:
            places[mention.source][mention.node] = number

    graph, nested = _assembled(nodes, graphs, places, kinds(nodes, graphs, database))
    record = merge_record(nodes, nested)
    log.info(merge_text(record))
    facts = {"merged": record, "label_sources": source_records(_label_sources(given, graphs, places), graph.labels)}
    if learned := [entry for source in graphs for entry in source.provenance.get("learned_from", [])]:
        facts["learned_from"] = learned  # so that `evaluate` still refuses those rows
    graph = recorded(graph, {"merge": given, "same": declared or None, "apart": kept_apart or None}, **facts)
    return with_vectors(graph, wordnet=database)


def _declared(same: Same) -> dict[str, list[str]]:
    """From a mapping, from groups of names, or from `A=B` as on the command line."""
    if isinstance(same, Mapping):
        groups = [[name, *([others] if isinstance(others, str) else others or [])] for name, others in same.items()]
    else:
        entries = [same] if isinstance(same, str) else same
        groups = [entry.split("=") if isinstance(entry, str) else list(entry) for entry in entries]
    declared: dict[str, list[str]] = {}
    for group in groups:
        if len(group) < 2:
            raise InputError(f"`same` pairs two labels, as in sofa=couch, but {group} has no partner.")
        declared.setdefault(str(group[0]).strip(), []).extend(str(name).strip() for name in group[1:])
    return declared


def _graph_of(source: LabelGraph | Labels, wordnet: PathLike | None) -> LabelGraph:
    if isinstance(source, LabelGraph):
        return source
    if isinstance(source, str | os.PathLike):
        is_shipped = not (Path(source).suffix or Path(source).exists())
        if is_shipped or is_graph_file(source):
            return load(source)
    return build(source, wordnet=wordnet)


def _without_doubled_concepts(nodes: list[Node]) -> list[Node]:
    """A label takes the place of a WordNet concept of the same sense."""
    labelled = {node.surest.exact_synset for node in nodes if node.first.is_label} - {None}
    return [node for node in nodes if not (node.first.is_wordnet_concept and node.first.exact_synset in labelled)]


def _assembled(
    nodes: list[Node], graphs: Sequence[LabelGraph], places: Places, by_wordnet: csr_array
) -> tuple[LabelGraph, csr_array]:
    """The graph, and the new direct links from a node to a more general one."""
    count, names = len(nodes), _names(nodes)
    is_label = np.array([node.first.is_label for node in nodes])
    stated = _united([_steps_up(graph) for graph in graphs], places, count)
    added = without_cycles(by_wordnet, stated, names)
    known = _united([_implied(graph, place, nodes) for graph, place in zip(graphs, places, strict=True)], places, count)
    above = reachable(known + added)
    steps = added + stated
    nested = csr_array(added > steps @ steps + stated)  # a grandparent needs no edge

    labels = np.flatnonzero(is_label)
    implied = csr_array(above.multiply(is_label[:, None])) + mask(labels, labels, above.shape)
    groups, negative = carried_exclusions(graphs, places, implied)
    edges = _edges(graphs, places, nested, negative)

    is_attribute = np.zeros(count, bool)
    for graph, place in zip(graphs, places, strict=True):
        is_attribute[place[graph.edges.target[graph.edges.reason == Reason.ATTRIBUTE]]] = True
    layers = layers_of(steps, is_label, is_attribute & ~is_label)
    order = np.concatenate(list(layers.values()))
    number = np.argsort(order)
    senses = {
        int(number[n]): replace(sense, label=names[n]) for n, node in enumerate(nodes) if (sense := node.surest.sense)
    }
    graph = LabelGraph(
        {layer: [names[node] for node in own] for layer, own in layers.items()},
        edges.renumbered(number),
        label_nodes=number[labels],
        ids=[next(filter(None, (mention.shared_id for mention in nodes[n].mentions)), None) for n in order],
        membership=csr_array(above[labels][:, order]),
        exclusive=[number[group] for group in groups],
        senses=senses,
    )
    return graph, nested


def _names(nodes: list[Node]) -> list[str]:
    """A WordNet concept goes by its synset's name where a label has its word."""
    labels = {mention.name for node in nodes if node.first.is_label for mention in node.mentions}
    firsts = [node.first for node in nodes]
    return [
        m.shared_id or f"{m.name} (concept)" if m.is_wordnet_concept and m.name in labels else m.name for m in firsts
    ]


def _united(matrices: Sequence[csr_array], places: Places, count: int) -> csr_array:
    """The sources' nodes × nodes matrices as one, over the merged nodes."""
    pairs = np.hstack([place[np.array(matrix.nonzero())] for matrix, place in zip(matrices, places, strict=True)])
    rows, columns = pairs[:, (pairs >= 0).all(axis=0) & (pairs[0] != pairs[1])]
    return mask(rows, columns, (count, count))


def _steps_up(graph: LabelGraph) -> csr_array:
    """Nodes × nodes: the more general labels and the concepts that each node is linked to."""
    edges = graph.edges[(graph.edges.sign > 0) & (graph.edges.reason != Reason.CO_OCCURRENCE)]
    crosses = graph.layer_of[edges.source] != graph.layer_of[edges.target]
    is_grouping = np.isin(edges.reason, IS_A) | (~graph.is_label[edges.source] & (edges.reason != Reason.PART))
    up = edges[crosses & is_grouping]
    return mask(up.target, up.source, (len(graph.names),) * 2)


def _implied(graph: LabelGraph, place: NDArray[np.int64], nodes: list[Node]) -> csr_array:
    """Nodes × nodes: the labels' membership, and the ancestors of the concepts that another source shares."""
    rows, columns = graph.membership.nonzero()
    is_shared = np.array([n >= 0 and bool(nodes[n].why) and not nodes[n].first.is_wordnet_concept for n in place])
    ancestors = graph.ancestors().multiply((is_shared & ~graph.is_label)[:, None])
    return csr_array(mask(graph.label_nodes[rows], columns, ancestors.shape) + ancestors)


def _edges(graphs: Sequence[LabelGraph], places: Places, nested: csr_array, negative: Edges) -> Edges:
    """Where the sources disagree on a pair, a guess of relatedness yields to a negative edge."""
    lower, upper = nested.nonzero()
    positive = [_positive_edges(graph).renumbered(place) for graph, place in zip(graphs, places, strict=True)]
    guessed = [part[part.reason == Reason.RELATEDNESS] for part in positive]
    stronger = [part[part.reason != Reason.RELATEDNESS] for part in positive]
    edges = Edges.join(Edges(upper, lower, reason=Reason.HYPERNYM), *stronger, negative, *guessed)
    return edges[edges.source != edges.target]


def _positive_edges(graph: LabelGraph) -> Edges:
    """Within a layer, an is-a edge has no direction, so it must not become one between layers."""
    edges = graph.edges[graph.edges.sign > 0]
    is_level = (graph.layer_of[edges.source] == graph.layer_of[edges.target]) & np.isin(edges.reason, IS_A)
    return Edges(edges.source, edges.target, 1, edges.score, np.where(is_level, Reason.RELATEDNESS, edges.reason))


def _label_sources(given: Sequence[Any], graphs: Sequence[LabelGraph], places: Places) -> list[LabelSource]:
    """Each source's vocabulary, and those of any that it was merged from. Merged labels are numbered as columns."""
    sources = []
    for number, (source, graph, place) in enumerate(zip(given, graphs, places, strict=True), 1):
        recipe = graph.provenance.get("recipe", {})
        files = (source, recipe.get("labels"), recipe.get("taxonomy"))
        name = next((Path(file).name for file in files if isinstance(file, str | os.PathLike)), f"source {number}")
        columns = place[graph.label_nodes].tolist()
        own = label_sources(graph) or [LabelSource(name, graph.labels, graph.label_ids, [*range(len(columns))])]
        sources += [inner._replace(columns=[columns[column] for column in inner.columns]) for inner in own]
    return sources
