"""The words that a file may use for a graph's nodes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import chain

from labelgraph.graph import LabelGraph
from labelgraph.graph.label_sources import label_sources
from labelgraph.readers.text.decoding import folded

Index = dict[str, list[int]]

_loosely = lru_cache(1 << 12)(folded)


class Lexicon:
    """Finds nodes by name, key or id: labels before concepts, and an exact spelling before a loose one.

    Without a graph it knows no word.
    """

    def __init__(self, graph: LabelGraph | None = None) -> None:
        self.graph = graph
        self.label_count = len(graph.labels) if graph else 0
        self._indexes: dict[tuple[bool, Callable[[str], str]], Index] = {}

    def __contains__(self, word: str) -> bool:
        return bool(self.nodes(word))

    def nodes(self, word: str) -> list[int]:
        """One node, several that share the word, or none."""
        return self.labels(word) or self._find(word, among_labels=False)

    def labels(self, word: str) -> list[int]:
        return self._find(word, among_labels=True)

    def has_exactly(self, word: str) -> bool:
        return word in self._index(True, str) or word in self._index(False, str)

    def has_word_with(self, text: str) -> bool:
        return any(text in word for of_labels in (True, False) for word in self._index(of_labels, str))

    def _find(self, word: str, among_labels: bool) -> list[int]:
        exact = self._index(among_labels, str).get(word)
        return exact or self._index(among_labels, folded).get(_loosely(word), [])

    def _index(self, of_labels: bool, spelling: Callable[[str], str]) -> Index:
        if (of_labels, spelling) not in self._indexes:
            index: Index = {}
            if graph := self.graph:
                nodes = graph.label_nodes if of_labels else (~graph.is_label).nonzero()[0]
                if of_labels:  # a merged label also answers to the name that each source gave it
                    pairs = (
                        zip(s.labels, graph.label_nodes[s.columns].tolist(), strict=True) for s in label_sources(graph)
                    )
                    index = _grouped(dict.fromkeys((spelling(word), node) for word, node in chain(*pairs)))
                for words in (graph.ids, graph.keys, graph.names):  # the later overrule the earlier
                    index |= _grouped((spelling(word), node) for node in nodes.tolist() if (word := words[node]))
            self._indexes[of_labels, spelling] = index
        return self._indexes[of_labels, spelling]

    @cached_property
    def layer_names(self) -> set[str]:
        return set(map(folded, self.graph.layers)) if self.graph else set()


def _grouped(pairs: Iterable[tuple[str, int]]) -> Index:
    groups = defaultdict(list)
    for word, node in pairs:
        groups[word].append(node)
    return groups
