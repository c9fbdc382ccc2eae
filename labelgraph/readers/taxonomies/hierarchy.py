"""What every taxonomy reader returns: nodes and parent-child links, not yet in layers."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from labelgraph.errors import InputError
from labelgraph.graph.edges import Reason
from labelgraph.readers.taxonomies.vocabulary import Vocabulary

MAX_NODES = 2_000_000


def too_many_nodes(source: str) -> InputError:
    return InputError(f"{source} has more than the limit of {MAX_NODES:,} nodes. Cut it to the branches that you need.")


@dataclass
class Hierarchy:
    source: str
    names: list[str] = field(default_factory=list)
    ids: list[str | None] = field(default_factory=list)
    links: dict[tuple[int, int], Reason] = field(default_factory=dict)
    """`{(parent, child): reason}`."""
    labels: list[int] | None = None
    """The nodes that the source lists as labels, in order. None if it lists none, and then leaves are."""
    layers: dict[str, list[int]] = field(default_factory=dict)
    """The source's own layers, coarse to fine. Empty if they follow from the links."""
    groups: dict[int, list[int]] = field(default_factory=dict)
    """For a table, the groups in each label's own row. Otherwise a label belongs to its ancestors."""
    descriptions: dict[int, str] = field(default_factory=dict)
    _numbers: dict[Hashable, int] = field(default_factory=dict)

    @classmethod
    def of_labels(cls, source: str, labels: Vocabulary) -> "Hierarchy":
        """A node for each label, numbered in their order."""
        hierarchy = cls(source)
        hierarchy.labels = [
            hierarchy.node(n, *label) for n, label in enumerate(zip(labels.names, labels.ids, strict=True))
        ]
        return hierarchy

    def node(self, key: Hashable, name: str | None = None, node_id: str | None = None) -> int:
        """The number of the node with this key, made on first use. A later call may supply its name."""
        number = self._numbers.setdefault(key, len(self.names))
        if number == len(self.names):
            if number >= MAX_NODES:
                raise too_many_nodes(self.source)
            self.names.append(str(key))
            self.ids.append(None)
        if name is not None:
            self.names[number] = name
        if node_id is not None:
            self.ids[number] = node_id
        return number

    def link(self, parent: int, child: int, reason: Reason = Reason.TAXONOMY) -> None:
        if self.links.get((parent, child)) != Reason.TAXONOMY:  # is-a says more than part-of
            self.links[parent, child] = reason
