"""Which nodes of several graphs are one node, and what each means."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from labelgraph.construction.senses import choose_senses
from labelgraph.errors import InputError, did_you_mean
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import DECLARED
from labelgraph.graph.sense import Sense
from labelgraph.readers.tables.table import ID
from labelgraph.readers.taxonomies.vocabulary import Vocabulary
from labelgraph.readers.text.decoding import folded
from labelgraph.wordnet.database import WordNet

_MERE_GUESS = 0.5
_ENDINGS = ("", "s", "es", "ing")


@dataclass(eq=False)
class Mention:
    """A node of one source."""

    source: int
    node: int
    name: str
    shared_id: str | None
    """Its id, unless that is a row's number, which says nothing outside its file."""
    is_label: bool
    is_wordnet_concept: bool
    """Whether `build` made it, rather than a taxonomy or the user."""
    sense: Sense | None
    synsets: tuple[int, ...]
    """Head first. Empty if the user set the label apart."""
    exact_synset: int | None
    """The synset that says all that the name does, as `car` does for Cars but not for Red car."""


@dataclass(eq=False)
class Node:
    """A node of the merged graph. Its first mention gives its name."""

    mentions: list[Mention]
    why: list[str] = field(default_factory=list)
    """What joined each later mention: declared, id, name or sense."""

    @property
    def first(self) -> Mention:
        return self.mentions[0]

    @property
    def surest(self) -> Mention:
        return max(
            self.mentions, key=lambda mention: mention.sense.confidence if mention.synsets and mention.sense else -1
        )

    @property
    def sources(self) -> set[int]:
        return {mention.source for mention in self.mentions}


def mentions_of(source: int, graph: LabelGraph, apart: Collection[str], wordnet: WordNet) -> list[Mention]:
    """The graph's labels in their order, and then its concepts."""
    senses, labels = graph.senses, graph.label_nodes.tolist()
    if lacking := [node for node in labels if node not in senses]:
        names = Vocabulary(tuple(graph.names[node] for node in lacking), tuple(graph.ids[node] for node in lacking))
        senses |= dict(zip(lacking, choose_senses(names, wordnet=wordnet), strict=True))
    declared = graph.edges[(graph.edges.sign > 0) & np.isin(graph.edges.reason, DECLARED)]
    is_stated = graph.is_label | np.isin(np.arange(len(graph.names)), np.r_[declared.source, declared.target])
    mentions = []
    for node in labels + np.flatnonzero(~graph.is_label).tolist():
        name, node_id, sense = graph.names[node], graph.ids[node], senses.get(node)
        synsets = tuple(map(wordnet.synset, sense.keys)) if sense and name not in apart else ()
        mention = Mention(
            source,
            node,
            name,
            shared_id=None if node_id is None or node_id.isdecimal() else node_id,
            is_label=bool(graph.is_label[node]),
            is_wordnet_concept=not is_stated[node],
            sense=sense,
            synsets=synsets,
            exact_synset=_exact_synset(name, sense, synsets, wordnet) if sense and synsets else None,
        )
        mentions.append(mention)
    return mentions


def _exact_synset(name: str, sense: Sense, synsets: tuple[int, ...], wordnet: WordNet) -> int | None:
    if len(synsets) == 1 and sense.confidence == 1:
        return synsets[0]
    # `bat (animal)` and `tench, Tinca tinca` only explain their first part.
    word = folded(re.split(r"[,(]", name)[0])
    if any(word == folded(lemma) + ending for lemma in wordnet.words(synsets[0]) for ending in _ENDINGS):
        return synsets[0]
    is_one_word = not re.search(r"[\s_+/-]|[a-z][A-Z]", name.strip())
    return synsets[0] if is_one_word and len(synsets) == 1 else None


def joined(
    sources: Sequence[list[Mention]], same: Mapping[str, Sequence[str]], apart: Collection[str], wordnet: WordNet
) -> list[Node]:
    """The merged nodes, labels first. Unless `same` says so, two nodes of one source stay two."""
    declared = _declared_groups([mention for own in sources for mention in own], same, apart)
    by_group: dict[int, Node] = {}
    nodes: list[Node] = []
    for are_labels in (True, False):
        for own in sources:
            pending = [mention for mention in own if mention.is_label == are_labels]
            earlier = [node for node in nodes if node.first.name not in apart]
            undecided = [m for m in pending if m.name not in apart and declared.get(m) not in by_group]
            found = _matches(undecided, earlier, declared, wordnet)
            for mention in pending:
                group = declared.get(mention, -1)
                node, why = (by_group[group], "declared") if group in by_group else found.get(mention, (None, ""))
                if node is None:
                    nodes.append(node := Node([mention]))
                else:
                    node.mentions.append(mention)
                    node.why.append(why)
                if group >= 0:
                    by_group[group] = node
    return nodes


def _declared_groups(
    mentions: list[Mention], same: Mapping[str, Sequence[str]], apart: Collection[str]
) -> dict[Mention, int]:
    """A number for each set of nodes that the user declared to be one."""
    called = defaultdict(list)
    for mention in mentions:
        for text in {folded(mention.name), folded(mention.shared_id or mention.name)}:
            called[text].append(mention)

    def find(name: str) -> list[Mention]:
        found = [mention for mention in called[folded(name)] if not mention.is_wordnet_concept]
        found = [mention for mention in found if mention.is_label] or found
        if not found:
            raise InputError(f"No source has the label {name!r}.{did_you_mean(name, (m.name for m in mentions))}")
        return found

    for name in apart:
        find(name)
    group_of: dict[Mention, int] = {}
    for number, (name, others) in enumerate(same.items()):
        members = []
        for text in (name, *others):
            found = find(text)
            if text in apart:
                raise InputError(f"{text!r} is both in `same` and in `apart`. Take it out of one.")
            if len({mention.source for mention in found}) < len(found):
                raise InputError(f"One source has several labels called {text!r}. In `same`, give its id instead.")
            members += found
        absorbed = {group_of[mention] for mention in members if mention in group_of}
        group_of |= dict.fromkeys(members + [other for other, group in group_of.items() if group in absorbed], number)
    return group_of


def _matches(
    pending: list[Mention], earlier: list[Node], declared: Mapping[Mention, int], wordnet: WordNet
) -> dict[Mention, tuple[Node, str]]:
    """The earlier node that each of one source's mentions is, and why. Stronger evidence chooses first."""
    evidence: tuple[tuple[str, Callable[[Mention], Hashable]], ...] = (
        ("id", lambda mention: mention.shared_id),
        ("name", lambda mention: mention.name and (folded(mention.name), mention.synsets[:1])),
        ("sense", lambda mention: mention.exact_synset if mention.is_label or mention.is_wordnet_concept else None),
        ("name", lambda mention: folded(mention.name) if not mention.is_wordnet_concept else None),
    )
    source = pending[0].source if pending else -1
    # A node that `same` reserves for another of this source's labels is not free.
    reserved = {group for mention, group in declared.items() if mention.source == source}
    free = dict.fromkeys(
        node for node in earlier if source not in node.sources and reserved.isdisjoint(map(declared.get, node.mentions))
    )
    found: dict[Mention, tuple[Node, str]] = {}
    for why, key_of in evidence:
        with_key = _by_key(free, key_of)
        for mention in (mention for mention in pending if mention not in found):
            for node in with_key.get(key_of(mention), ()):
                if node in free and _may_join(mention, node, why, wordnet):
                    found[mention] = node, why
                    del free[node]
                    break
    return found


def _by_key(nodes: Iterable[Node], key_of: Callable[[Mention], Hashable]) -> dict[Hashable, list[Node]]:
    with_key = defaultdict(list)
    for node in nodes:
        for key in {key_of(mention) for mention in node.mentions} - {None, ""}:
            with_key[key].append(node)
    return with_key


def _may_join(mention: Mention, node: Node, why: str, wordnet: WordNet) -> bool:
    # A WordNet concept also has members that are merely related to it, so it never stands for a label.
    if mention.is_wordnet_concept != node.first.is_wordnet_concept:
        return False
    if why == "id":  # two files may each make up ids such as `c1`
        return folded(mention.name) == folded(node.first.name) or bool(
            ID.fullmatch(mention.shared_id or "") or "://" in (mention.shared_id or "")
        )
    return why != "name" or not _differ_in_meaning(mention, node.surest, wordnet)


def _differ_in_meaning(first: Mention, second: Mention, wordnet: WordNet) -> bool:
    """Whether two namesakes are clearly different things, as the animal and the device called mouse are."""
    if not (first.sense and second.sense and first.synsets and second.synsets):
        return False
    one, other = first.synsets[0], second.synsets[0]
    if one == other or wordnet.lineage[one, other] or wordnet.lineage[other, one]:
        return False
    if wordnet.lexfiles[one] == wordnet.lexfiles[other]:
        return not (first.sense.is_doubtful or second.sense.is_doubtful)
    return min(first.sense.confidence, second.sense.confidence) >= _MERE_GUESS
