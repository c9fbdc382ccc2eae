"""A graph from a taxonomy that the user already has."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.provenance import recorded
from labelgraph.construction.signs.exclusion import declare_exclusive
from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.checks import MAX_LAYERS
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import mask, reachable
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.taxonomies.formats import read_taxonomy
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.labels import Labels, Vocabulary, read_labels
from labelgraph.readers.text.decoding import folded

MAX_EXCLUSIVE_GROUP = 2000


def from_taxonomy(
    taxonomy: Any,
    labels: Labels | None = None,
    *,
    layers: str | Sequence[str] | None = None,
    column: str | None = None,
    exclusive: bool = False,
    node_vectors: bool = False,
    options: ReadOptions | Mapping[str, Any] | None = None,
) -> LabelGraph:
    """The graph of a taxonomy file, a nested mapping, a frame or a networkx graph. See docs/taxonomies.md.

    Args:
        labels: The annotated vocabulary: it gives the labels, their order, and names for ids.
        layers: A table's columns, coarse to fine, where the table doesn't show them.
        column: The label file's column of names, where that is ambiguous.
        exclusive: Each sample has exactly one label.
        node_vectors: Store a vector for each node, from its name and any description in the taxonomy.
        options: Overrides for how the files are read: `format`, `roles` and `header`.

    >>> graph = from_taxonomy({"animal": ["dog", "cat"], "vehicle": ["car"]})
    >>> graph.layers
    {'level1': ('animal', 'vehicle'), 'level2': ('dog', 'cat', 'car')}
    """
    stated = ReadOptions.of(options)
    graph, descriptions = described_graph(taxonomy, labels, stated, layers=layers, column=column, exclusive=exclusive)
    if stated is not options:
        stated.check_obeyed()
    if node_vectors:
        from labelgraph.construction.vectors import with_vectors

        graph = with_vectors(graph, dict(descriptions.items()))
    return recorded(graph, stated.given() | {"node_vectors": node_vectors})


def described_graph(
    taxonomy: Any,
    labels: Labels | None,
    options: ReadOptions,
    *,
    layers: str | Sequence[str] | None = None,
    column: str | None = None,
    exclusive: bool = False,
) -> tuple[LabelGraph, dict[int, str]]:
    """The taxonomy's graph, and `{node: description}` where the taxonomy has any."""
    if column and labels is None:
        raise InputError("--column is for the file of --labels. For a taxonomy, pass --role COLUMN=name.")
    columns = [title.strip() for title in layers.split(",")] if isinstance(layers, str) else layers
    vocabulary = None if labels is None else read_labels(labels, column, options)
    namesakes = {name for name, count in Counter(vocabulary.names if vocabulary else ()).items() if count > 1}
    source = read_taxonomy(taxonomy, options, columns, namesakes)
    if isinstance(source, Hierarchy):
        # Python shows the order of a mapping to its author; a file's class numbers could follow any.
        is_file = isinstance(taxonomy, str | os.PathLike)
        graph, descriptions = _assembled(source, vocabulary, ordered=not is_file or bool(vocabulary or source.labels))
    else:
        graph, descriptions = _with_group_edges(source if vocabulary is None else source.reorder(vocabulary.names)), {}
        if "recipe" in graph.provenance and vocabulary is None and not exclusive:
            return graph, descriptions  # an export, unchanged, keeps the recipe that made it
        graph = graph.replace(provenance={key: value for key, value in graph.provenance.items() if key != "recipe"})
    recipe = {"taxonomy": taxonomy, "labels": labels, "layers": columns, "column": column, "exclusive": exclusive}
    return recorded(declare_exclusive(graph) if exclusive else graph, recipe), descriptions


def _assembled(hierarchy: Hierarchy, vocabulary: Vocabulary | None, ordered: bool) -> tuple[LabelGraph, dict[int, str]]:
    if not hierarchy.names:
        raise InputError(f"{hierarchy.source} holds no taxonomy.")
    labels = hierarchy.labels if vocabulary is None else _placed(hierarchy, vocabulary)
    count = len(hierarchy.names)
    parents, children = np.array(list(hierarchy.links), int).reshape(-1, 2).T
    reasons = np.array(list(hierarchy.links.values()), int)
    is_a = reasons == Reason.TAXONOMY
    depths = _depths(hierarchy, parents, children, is_a)
    if labels is None:
        labels = np.setdiff1d(np.arange(count), parents[is_a]).tolist()

    implied = reachable(mask(children[is_a], parents[is_a], (count, count)))[labels]
    if hierarchy.groups:
        own = [(row, group) for row, label in enumerate(labels) for group in hierarchy.groups.get(label, ())]
        implied += mask([row for row, _ in own], [group for _, group in own], implied.shape)
    kept = np.union1d(labels, implied.indices)
    if len(kept) < count:
        unused = (hierarchy.names[node] for node in np.setdiff1d(np.arange(count), kept))
        log.info(f"{hierarchy.source}: left out {count - len(kept):,} nodes that hold no label: {some(unused, 3)}.")

    # Within a layer, concepts keep the source's order and labels the user's.
    rank = np.arange(count) - count
    rank[labels] = np.arange(len(labels))
    order = kept[np.lexsort((rank[kept], depths[kept]))]
    number = np.full(count, -1)
    number[order] = np.arange(len(order))
    levels, starts = np.unique(depths[order], return_index=True)
    titles = [list(hierarchy.layers)[level] if hierarchy.layers else f"level{n + 1}" for n, level in enumerate(levels)]
    graph = LabelGraph(
        {
            title: [hierarchy.names[n] for n in nodes]
            for title, nodes in zip(titles, np.split(order, starts[1:]), strict=True)
        },
        Edges.join(Edges(parents, children, reason=reasons)[parents != children].renumbered(number)),
        label_nodes=number[labels],
        ids=[hierarchy.ids[node] for node in order],
        membership=csr_array(implied[:, order]),
        ordered=ordered,
    )
    return graph, {int(number[node]): text for node, text in hierarchy.descriptions.items() if number[node] >= 0}


def _placed(hierarchy: Hierarchy, vocabulary: Vocabulary) -> list[int]:
    """The node of each label, which takes the label's name and id. A label that has none gets a new one."""
    # Where a label and a group share a name, the deeper or listed one is the label.
    inner = {parent for parent, _ in hierarchy.links}
    listed = set(hierarchy.labels or ())
    order = np.array(sorted(range(len(hierarchy.names)), key=lambda node: (node not in listed, node in inner)))
    names, ids = [hierarchy.names[n] for n in order], [hierarchy.ids[n] for n in order]
    label_ids = [label_id or "\0" for label_id in vocabulary.ids]
    by_name, by_id = _find_all(vocabulary.names, ids, names), _find_all(label_ids, ids, names)
    # Two files may each number their rows, in different orders, so a bare number yields to a name.
    first, second = (
        (by_name, by_id) if all(map(str.isdigit, label_ids)) and (by_name >= 0).mean() > 0.5 else (by_id, by_name)
    )
    found = np.where((first < 0) & ~np.isin(second, first) & (first is by_id), second, first)
    if (found < 0).all():
        raise InputError(f"No label ({some(vocabulary.names, 3)}) is in {hierarchy.source} ({some(names, 3)}).")
    if len(absent := np.flatnonzero(found < 0)):
        log.warning(
            f"{len(absent):,} labels are not in {hierarchy.source}: {some(vocabulary.names[n] for n in absent)}."
        )
    nodes = []
    for row, (name, label_id) in enumerate(zip(vocabulary.names, vocabulary.ids, strict=True)):
        node = int(order[found[row]]) if found[row] >= 0 else hierarchy.node(("absent", row))
        if found[row] < 0 and hierarchy.layers:
            list(hierarchy.layers.values())[-1].append(node)
        is_bare_id = found[row] >= 0 and name == hierarchy.ids[node]
        hierarchy.names[node] = hierarchy.names[node] if is_bare_id else name
        hierarchy.ids[node] = label_id or hierarchy.ids[node]
        nodes.append(node)
    return nodes


def _find_all(wanted: Sequence[str], *tiers: Sequence[str | None]) -> np.ndarray:
    """The place of each text in the first tier that has it, else -1. Namesakes take their places in turn."""
    found = np.full(len(wanted), -1)
    for spelling in (str, folded):
        for tier in tiers:
            if not len(pending := np.flatnonzero(found < 0)):
                return found
            places, taken = defaultdict(list), set(found.tolist())
            for place, text in reversed(list(enumerate(tier))):
                if text is not None and place not in taken:
                    places[spelling(text)].append(place)
            for row in pending.tolist():
                if left := places.get(spelling(wanted[row])):
                    found[row] = left.pop()
    return found


def _depths(hierarchy: Hierarchy, parents: np.ndarray, children: np.ndarray, is_a: np.ndarray) -> NDArray[np.int64]:
    """Each node's layer: the source's own, or else its longest path from a root."""
    count = len(hierarchy.names)
    depths = np.zeros(count, int)
    if hierarchy.layers:
        for depth, nodes in enumerate(hierarchy.layers.values()):
            depths[nodes] = depth
        return depths
    if cycle := _cycle(count, parents[is_a], children[is_a]):
        path = " > ".join(hierarchy.names[node] for node in [*cycle[:20], cycle[0]])
        raise InputError(f"{hierarchy.source} has a cycle: {path}. Remove one of these links.")
    # Parts sit below their wholes too, unless that would make a cycle.
    if _cycle(count, parents, children):
        parents, children = parents[is_a], children[is_a]
    while (depths[children] <= depths[parents]).any():
        np.maximum.at(depths, children, depths[parents] + 1)
        if depths.max() >= MAX_LAYERS:
            raise InputError(f"{hierarchy.source} is deeper than the limit of {MAX_LAYERS} layers.")
    return depths


def _cycle(count: int, parents: np.ndarray, children: np.ndarray) -> list[int]:
    from scipy.sparse.csgraph import connected_components

    _, component = connected_components(mask(parents, children, (count, count)), connection="strong")
    within = component[parents] == component[children]
    step = dict(zip(parents[within].tolist(), children[within].tolist(), strict=True))
    seen: dict[int, int] = {}
    node = min(step, default=None)
    while node is not None and node not in seen:
        seen[node] = len(seen)
        node = step[node]
    return [] if node is None else list(seen)[seen[node] :]


def _with_group_edges(graph: LabelGraph) -> LabelGraph:
    """A hand-written exclusive group stands for a negative edge between each two of its members."""
    negative = graph.edges[graph.edges.sign < 0]
    parts = [graph.edges]
    for group in graph.exclusive:
        # A group that `export` wrote has its edges already, chosen by `declare_exclusive`.
        derived = negative[negative.reason == Reason.SIBLING]
        if (np.isin(derived.source, group) & np.isin(derived.target, group)).any() or len(group) < 2:
            continue
        if len(group) > MAX_EXCLUSIVE_GROUP:
            raise InputError(f"An exclusive group has at most {MAX_EXCLUSIVE_GROUP:,} nodes. Use --exclusive instead.")
        parts.append(Edges.from_rows((a, b, -1, 1.0, Reason.USER) for a, b in combinations(group, 2)))
    return graph.replace(edges=Edges.join(*parts))
