"""Hierarchies that come with ARFF data: in its header, or in Mulan's XML file beside it."""

import re
from itertools import pairwise

from labelgraph.errors import InputError
from labelgraph.readers.samples.by_format.arff import UNSCORED_TERMS
from labelgraph.readers.samples.by_format.arff_syntax import lines_of, read_header
from labelgraph.readers.samples.by_format.mulan import read_mulan_labels
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.decoding import open_text


def is_mulan(source: Source) -> bool:
    return source.start.lstrip().startswith("<") and bool(re.search(r"<label\s+name\s*=", source.start))


def read_mulan(source: Source) -> Hierarchy:
    names, pairs = read_mulan_labels(source.given)
    hierarchy = Hierarchy(source.name)
    hierarchy.labels = [hierarchy.node(name) for name in names]
    for parent, child in pairs:
        hierarchy.link(hierarchy.node(parent), hierarchy.node(child))
    return hierarchy


def read_arff_hierarchy(source: Source) -> Hierarchy:
    """The hierarchy in the header: paths for a tree, `parent/child` pairs for a graph."""
    with open_text(source.given) as file:
        _, attributes = read_header(lines_of(file), source.given)
    entries = next((attribute.values for attribute in attributes if attribute.kind == "hierarchical"), None)
    if entries is None:
        raise InputError(f"{source.name} has no hierarchical attribute. Pass it, or its XML file, with --labels.")
    hierarchy = Hierarchy(source.name)
    paths = [entry.split("/") for entry in entries]
    # A tree lists its top terms alone; pairs never do, and chain instead.
    chains = bool({path[0] for path in paths} & {path[-1] for path in paths}) or paths[0][0] == "root"
    is_pairs = {len(path) for path in paths} == {2} and chains
    for steps in paths:
        names = steps if is_pairs else ["/".join(steps[: end + 1]) for end in range(len(steps))]
        nodes = [hierarchy.node(name, name, name) for name in names]
        for parent, child in pairwise(nodes):
            hierarchy.link(parent, child)
    hierarchy.labels = [node for node, name in enumerate(hierarchy.names) if name not in UNSCORED_TERMS]
    return hierarchy
