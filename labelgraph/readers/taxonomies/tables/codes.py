"""Taxonomies whose codes show each node's place: `A01.236` lies under `A01`, as in MeSH or a numbered outline."""

import re

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.graph.structure import mask
from labelgraph.readers.tables.table import Column
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import described
from labelgraph.readers.taxonomies.vocabulary import name_column

_DOTTED = re.compile(r"(?=\w)[A-Za-z]{0,3}\d*([.-]\w+)*\.?")
_DOT = re.compile(r"[.-]")
_SAMPLE_ROWS = 200


def has_codes(source: Source) -> bool:
    return not source.layers and _code_column(source) is not None


def read_codes(source: Source) -> Hierarchy:
    """A name with several codes is one node with several parents."""
    column = _code_column(source)
    if column is None:
        raise InputError(f"{source.name}: name the column of codes with --role COLUMN=code.")
    source.take("code", column)
    names = name_column(source, source.free_columns) if source.free_columns or source.stated("name") else column
    source.take("name", names)
    codes = [cell.rstrip(".") for cell in column.cells]
    # MeSH lists one heading in several places. Other schemes reuse a name such as "Other" for different things.
    shares_nodes = all(re.match(r"[A-Z]\d\d(\.\d{3})*$", code) for code in codes)
    hierarchy = Hierarchy(source.name)
    own = [hierarchy.node(name if shares_nodes else code, name) for code, name in zip(codes, names.cells, strict=True)]
    node_of = dict(zip(codes, own, strict=True))
    for code, node in zip(codes, own, strict=True):
        hierarchy.ids[node] = hierarchy.ids[node] or code
        parent = next((node_of[start] for start in _starts(code) if start in node_of), node)
        if parent != node:
            hierarchy.link(parent, node)
    _break_cycles(source, hierarchy)
    hierarchy.descriptions = described(source, own, range(len(own)))
    return hierarchy


def _code_column(source: Source) -> Column | None:
    """The stated column, or else one of dotted codes of which most extend another row's."""
    if stated := source.one_stated("code"):
        return stated
    for column in source.free_columns:
        if not all(map(_DOTTED.fullmatch, column.cells[:_SAMPLE_ROWS])) or not column.is_unique:
            continue
        codes = {cell.rstrip(".") for cell in column.cells}
        parents = [_starts(code)[0] for code in codes if _DOT.search(code) and not code.endswith(".0")]
        if parents and sum(parent in codes for parent in parents) > 0.8 * len(parents):
            return column
    return next(filter(_has_nested_starts, source.free_columns), None)


def _has_nested_starts(column: Column) -> bool:
    """Whether codes without dots, such as 11, 111 and 21, are listed as a tree: each soon after the one it extends."""
    codes = list(column.cells)
    if "code" not in column.key or not column.is_unique or codes != sorted(codes):
        return False
    is_count = column.is_integer and max(column.integers) <= 2 * len(codes)
    return not is_count and 2 * sum(not column.values.isdisjoint(_starts(code)) for code in codes) > len(codes)


def _starts(code: str) -> list[str]:
    """The codes that could lie above this one, nearest first. With no dots, as in `111` under `11`, any start."""
    ends = [dot.start() for dot in _DOT.finditer(code)] or range(1, len(code))
    return [code[:end] for end in reversed(ends)]


def _break_cycles(source: Source, hierarchy: Hierarchy) -> None:
    """MeSH puts Ethics under Morals and also Morals under Ethics. The node met first stays above."""
    from scipy.sparse.csgraph import connected_components

    parents, children = np.array(list(hierarchy.links), int).reshape(-1, 2).T
    _, component = connected_components(mask(parents, children, (len(hierarchy.names),) * 2), connection="strong")
    runs_back = (component[parents] == component[children]) & (parents > children)
    dropped = list(zip(parents[runs_back].tolist(), children[runs_back].tolist(), strict=True))
    for link in dropped:
        del hierarchy.links[link]
    if dropped:
        links = some(f"{hierarchy.names[parent]} > {hierarchy.names[child]}" for parent, child in dropped)
        source.notes.append(f"Left out links that would close a cycle: {links}.")
