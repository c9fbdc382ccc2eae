"""The central noun: layers of nodes, signed edges, and the user's labels among them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.graph import checks, structure
from labelgraph.graph.edges import IS_A, Edges
from labelgraph.graph.label_sources import label_sources
from labelgraph.graph.sense import Sense


class Masks(NamedTuple):
    """Boolean masks of one layer. V is this layer × a layer above; H is this layer × itself."""

    V_p: csr_array
    V_n: csr_array
    H_p: csr_array
    H_n: csr_array


class LabelGraph:
    """An immutable layered graph. Nodes are numbered from 0, layer by layer, coarse to fine.

    Args:
        layers: `{layer name: node names}`, coarse to fine.
        edges: At most one for each pair of nodes.
        label_nodes: The node of each label, in the user's order. Default: the last layer.
        ids: The source's id of each node, or None.
        membership: Labels × nodes: which other nodes each label implies. Default: its is-a ancestors.
        exclusive: Groups of nodes of which at most one holds for a sample.
        senses: `{node: Sense}`.
        vectors: Nodes × a few numbers that say what each node means; zeros where that is unknown. They follow
            from the names, so the fingerprint and `==` leave them out. See `with_vectors`.
        ordered: False if the source gave the labels no order, so that class numbers mean nothing.
        provenance: How the graph was made, as JSON data: `recipe`, `wordnet`, `learned_from`.

    >>> from labelgraph import Reason
    >>> is_a = Edges([0, 0], [1, 2], reason=Reason.TAXONOMY)
    >>> graph = LabelGraph({"concepts": ["pet"], "labels": ["dog", "cat", "car"]}, is_a)
    >>> graph.masks("labels").V_p.toarray().ravel()
    array([ True,  True, False])
    """

    def __init__(
        self,
        layers: Mapping[str, Sequence[str]],
        edges: Edges | None = None,
        *,
        label_nodes: ArrayLike | None = None,
        ids: Sequence[str | None] | None = None,
        membership: csr_array | None = None,
        exclusive: Iterable[Iterable[int]] = (),
        senses: Mapping[int, Sense] | None = None,
        vectors: ArrayLike | None = None,
        ordered: bool = True,
        provenance: Mapping[str, Any] | None = None,
    ) -> None:
        self._layers = {layer: tuple(names) for layer, names in layers.items()}
        checks.check_layers(self._layers)
        self.names: tuple[str, ...] = tuple(chain.from_iterable(self._layers.values()))
        sizes = [len(names) for names in self._layers.values()]
        self.offsets = structure.read_only(np.cumsum([0, *sizes]))
        self.layer_of = structure.read_only(np.repeat(np.arange(len(sizes)), sizes))
        self.ids = tuple(ids) if ids is not None else (None,) * len(self.names)
        self.label_nodes = structure.read_only(np.arange(*self.offsets[-2:]) if label_nodes is None else label_nodes)
        edges = Edges() if edges is None else edges
        self.edges = edges[np.argsort(edges.pair_codes)]
        self.exclusive = tuple(sorted({tuple(sorted(map(int, group))) for group in exclusive}))
        self._senses = {int(node): sense for node, sense in sorted((senses or {}).items())}
        self.vectors = None if vectors is None else checks.checked_vectors(vectors, len(self.names))
        self.ordered = bool(ordered)
        self._provenance = json.dumps(dict(provenance or {}), sort_keys=True)
        self._check()
        implied = self.ancestors()[self.label_nodes] if membership is None else membership
        self.membership = checks.checked_membership(self, self.label_nodes, implied)
        self._frozen = True

    def _check(self) -> None:
        checks.check_ids(self.ids, len(self.names))
        checks.check_label_nodes(self.label_nodes)
        checks.check_node_numbers(
            len(self.names),
            label_nodes=self.label_nodes,
            edges=np.r_[self.edges.source, self.edges.target],
            exclusive=list(chain.from_iterable(self.exclusive)),
            senses=list(self._senses),
        )
        checks.check_edges(self.edges, self.names)

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, "_frozen"):
            raise AttributeError(f"A LabelGraph is immutable. Use graph.replace({name}=...).")
        super().__setattr__(name, value)

    @property
    def layers(self) -> dict[str, tuple[str, ...]]:
        return dict(self._layers)

    @property
    def senses(self) -> dict[int, Sense]:
        """A copy of `{node: Sense}`: fetch it once, outside a loop."""
        return dict(self._senses)

    @property
    def provenance(self) -> dict[str, Any]:
        return json.loads(self._provenance)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The user's vocabulary in the user's order: the columns of every target and score matrix."""
        return tuple(self.names[node] for node in self.label_nodes)

    @cached_property
    def label_ids(self) -> tuple[str | None, ...]:
        return tuple(self.ids[node] for node in self.label_nodes)

    @cached_property
    def is_label(self) -> NDArray[np.bool_]:
        """For each node: a label, or else a concept?"""
        return structure.read_only(np.isin(np.arange(len(self.names)), self.label_nodes), bool)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """A readable, unique key for each node: its name, where no other node has it."""
        return structure.unique_keys(self)

    @cached_property
    def readable_names(self) -> tuple[str, ...]:
        """The names to show and search: `names`, but a word in place of a WordNet id such as `n01440764`."""
        senses = self._senses
        return tuple(senses[n].readable(name) if n in senses else name for n, name in enumerate(self.names))

    def doubts(self) -> list[int]:
        """The nodes whose sense is worth a review, the most consequential first."""
        doubtful = [node for node, sense in self._senses.items() if sense.is_doubtful]
        return sorted(doubtful, key=lambda node: -self._senses[node].risk)

    @cached_property
    def is_single_label(self) -> bool:
        """Whether the labels are declared to exclude each other."""
        return self.are_exclusive(self.label_nodes)

    def are_exclusive(self, nodes: Iterable[int]) -> bool:
        """Whether one exclusive group holds all of `nodes`."""
        return any(map(set(nodes).issubset, self.exclusive))

    def layer_number(self, layer: str | int) -> int:
        """The position of a layer given by name or by position; -1 is the last."""
        names = list(self._layers)
        if layer in names:
            return names.index(str(layer))
        if not isinstance(layer, str) and -len(names) <= layer < len(names):
            return int(layer) % len(names)
        alike = [n for n, name in enumerate(names) if name.lower().rstrip("s") == str(layer).lower().rstrip("s")]
        if len(alike) == 1:  # "verticals" for the column "Vertical"
            return alike[0]
        raise InputError(f"The graph has no layer {layer!r}. Its layers are: {some(names, 20)}.")

    def span(self, layer: str | int) -> slice:
        """The node numbers of a layer."""
        number = self.layer_number(layer)
        return slice(int(self.offsets[number]), int(self.offsets[number + 1]))

    def node(self, name: str, layer: str | int | None = None) -> int:
        """The number of the one node that has this key, name or id."""
        found = self._nodes_called.get(name, [])
        if layer is not None:
            found = [node for node in found if self.layer_of[node] == self.layer_number(layer)]
        if not found:
            raise InputError(f"The graph has no node {name!r}.{did_you_mean(name, self.names)}")
        if len(found) > 1:
            keys = some((repr(self.keys[node]) for node in found), 10)
            raise InputError(f"{len(found)} nodes are called {name!r}. Use one of: {keys}.")
        return found[0]

    @cached_property
    def _nodes_called(self) -> dict[str, list[int]]:
        by_id, by_name = defaultdict(list), defaultdict(list)
        for node, (name, node_id) in enumerate(zip(self.names, self.ids, strict=True)):
            by_name[name].append(node)
            if node_id is not None:
                by_id[node_id].append(node)
        by_word = defaultdict(list)
        for node, word in enumerate(self.readable_names):
            by_word[word].append(node)
        # A merged label also answers to the name that each source gave it.
        in_sources: dict[str, list[int]] = defaultdict(list)
        for source in label_sources(self):
            for name, node in zip(source.labels, self.label_nodes[source.columns].tolist(), strict=True):
                in_sources[name] += [] if node in in_sources[name] else [node]
        return {**in_sources, **by_word, **by_id, **{key: [node] for node, key in enumerate(self.keys)}, **by_name}

    def adjacency(self, sign: int) -> csr_array:
        """Nodes × nodes, symmetric: the edges of one sign."""
        edges = self.edges[self.edges.sign == sign]
        one_way = structure.mask(edges.source, edges.target, (len(self.names),) * 2)
        return csr_array(one_way + one_way.T)

    @cached_property
    def _adjacencies(self) -> tuple[csr_array, csr_array]:
        return self.adjacency(1), self.adjacency(-1)

    def masks(self, layer: str | int, above: str | int | None = None) -> Masks:
        """The four masks of a layer. V links it to the layer `above`, by default the next one up."""
        number, own = self.layer_number(layer), self.span(layer)
        if above is None:
            upper = self.span(number - 1) if number else slice(0, 0)
        elif self.layer_number(above) < number:
            upper = self.span(above)
        else:
            raise InputError(f"Layer {above!r} is not above layer {layer!r}.")
        positive, negative = self._adjacencies
        return Masks(positive[own, upper], negative[own, upper], positive[own, own], negative[own, own])

    @cached_property
    def is_a(self) -> Edges:
        """The edges whose target is a kind of their source."""
        edges = self.edges
        crosses = self.layer_of[edges.source] != self.layer_of[edges.target]
        return edges[crosses & (edges.sign > 0) & np.isin(edges.reason, IS_A)]

    def ancestors(self) -> csr_array:
        """Nodes × nodes: row `i` marks every node that `i` is a kind of, itself excluded."""
        return structure.reachable(structure.mask(self.is_a.target, self.is_a.source, (len(self.names),) * 2))

    def turns_on(self, close_labels: bool = False) -> csr_array:
        """Labels × nodes: the targets that each label sets, its own included.

        A label turns on other labels, its ancestors, only with `close_labels`.
        """
        rows, nodes = self.membership.nonzero()
        kept = close_labels | ~self.is_label[nodes]
        own = np.arange(len(self.label_nodes))
        return structure.mask(np.r_[rows[kept], own], np.r_[nodes[kept], self.label_nodes], self.membership.shape)

    def isolated_labels(self) -> NDArray[np.int64]:
        """The nodes of the labels that have no edge."""
        linked = np.isin(self.label_nodes, np.r_[self.edges.source, self.edges.target])
        return self.label_nodes[~linked]

    def replace(self, **changes: Any) -> "LabelGraph":
        """A copy with some of the constructor's arguments changed."""
        kept = {name: getattr(self, name) for name in _ARGUMENTS}
        return LabelGraph(**kept | changes)

    def renumbered(self, layers: Mapping[str, Sequence[str]], new_number: ArrayLike) -> "LabelGraph":
        """This graph on the nodes of `layers`, with node `i` moved to `new_number[i]`; -1 drops it."""
        return self.replace(**self.renumbered_parts(layers, np.asarray(new_number)))

    def renumbered_parts(self, layers: Mapping[str, Sequence[str]], new_number: NDArray[np.int64]) -> dict[str, Any]:
        """The arguments of `replace` that make `renumbered`, for callers that change more."""
        count = sum(map(len, layers.values()))
        moved = {old: new for old, new in enumerate(new_number.tolist()) if new >= 0}
        ids = {new: self.ids[old] for old, new in moved.items()}
        kept_labels = new_number[self.label_nodes] >= 0
        label_nodes = new_number[self.label_nodes[kept_labels]]
        rows, nodes = self.membership[np.flatnonzero(kept_labels)].nonzero()
        kept = new_number[nodes] >= 0
        groups = ([moved[node] for node in group if node in moved] for group in self.exclusive)
        vectors = None
        if self.vectors is not None:
            vectors = np.zeros((count, self.vectors.shape[1]), np.float32)
            vectors[list(moved.values())] = self.vectors[list(moved)]
        return {
            "layers": layers,
            "edges": self.edges.renumbered(new_number),
            "label_nodes": label_nodes,
            "ids": [ids.get(node) for node in range(count)],
            "membership": structure.mask(rows[kept], new_number[nodes[kept]], (len(label_nodes), count)),
            "exclusive": [group for group in groups if group],
            "senses": {moved[node]: sense for node, sense in self.senses.items() if node in moved},
            "vectors": vectors,
        }

    def reorder(self, labels: Iterable[str]) -> "LabelGraph":
        """The same graph with its labels, given by name, id or key, in another order."""
        rows = self.label_columns(labels)
        if sorted(rows) != list(range(len(self.labels))):
            missing = [self.labels[row] for row in np.setdiff1d(np.arange(len(self.labels)), rows)]
            twice = [self.labels[row] for row, count in Counter(rows).items() if count > 1]
            fault = f"Repeated: {some(twice)}" if twice else f"Missing: {some(missing)}"
            raise InputError(f"A new order must name each of the {len(self.labels)} labels once. {fault}.")
        graph = self.replace(label_nodes=self.label_nodes[rows], membership=self.membership[rows], ordered=True)
        # Labels swap places within their layers, so that the masks follow the new order too.
        moved = graph.label_nodes[np.argsort(graph.layer_of[graph.label_nodes], kind="stable")]
        new_number = np.arange(len(self.names))
        new_number[moved] = np.sort(moved)
        names = [self.names[node] for node in np.argsort(new_number)]
        return graph.renumbered({layer: names[self.span(layer)] for layer in self._layers}, new_number)

    def label_columns(self, labels: Iterable[str]) -> list[int]:
        """The place in `graph.labels` of each label, given by name, id or key."""
        column_of = {int(node): column for column, node in enumerate(self.label_nodes)}
        columns = []
        for label in map(str, labels):
            nodes = [node for node in self._nodes_called.get(label, []) if node in column_of]
            if not nodes:
                raise InputError(f"The graph has no label {label!r}.{did_you_mean(label, self.labels)}")
            columns.append(column_of[nodes[0] if len(nodes) == 1 else self.node(label)])
        return columns

    @cached_property
    def fingerprint(self) -> str:
        """A checksum of all that a model depends on: nodes, label order, signed edges and membership."""
        digest = hashlib.sha256(json.dumps([list(self._layers.items()), self.exclusive]).encode())
        edges, members = self.edges, self.membership
        for array in (self.label_nodes, edges.pair_codes, edges.sign, members.indptr, members.indices):
            digest.update(array.astype("<i8").tobytes())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        compared = ("fingerprint", "edges", "ids", "_senses", "ordered", "_provenance")
        return isinstance(other, LabelGraph) and all(getattr(self, n) == getattr(other, n) for n in compared)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __deepcopy__(self, memo: dict[int, Any]) -> "LabelGraph":
        return self

    def __repr__(self) -> str:
        layers = some(f"{layer}: {len(names):,}" for layer, names in self._layers.items())
        return f"LabelGraph({layers}; {len(self.edges):,} edges)"

    def _repr_svg_(self) -> str:
        from labelgraph.views.drawing import notebook_svg

        return notebook_svg(self)


_ARGUMENTS = (
    "layers", "edges", "label_nodes", "ids", "membership", "exclusive", "senses", "vectors", "ordered", "provenance",
)  # fmt: skip
