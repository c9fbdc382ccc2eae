"""From names to WordNet senses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from labelgraph.construction.candidates import Slot, list_pos, slots_of
from labelgraph.construction.disambiguation import Disambiguation
from labelgraph.construction.names import Name, Phrase, read_name
from labelgraph.construction.sense_table import Overrides, given_synsets
from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph.sense import Sense
from labelgraph.progress import track
from labelgraph.readers.taxonomies.labels import Labels, read_labels
from labelgraph.wordnet.database import WordNet, open_wordnet

POS_NAMES = {"noun": "n", "verb": "v", "adjective": "a"}
_MOST_ALTERNATIVES = 4
_MOST_SYNSETS = 4
_GUESS_CONFIDENCE = 0.7


def choose_senses(
    labels: Labels,
    *,
    senses: Overrides | None = None,
    pos: str | None = None,
    wordnet: PathLike | WordNet | None = None,
) -> list[Sense]:
    """One `Sense` for each label, chosen jointly. The order of the labels plays no part.

    Args:
        labels: Names, or a label file. A WordNet id, synset name or sense key is taken as given.
        senses: `{label: synsets}` or the path of a sense table. `"none"` leaves a label without a sense.
        pos: "noun", "verb" or "adjective", if not what the list suggests.
        wordnet: A folder or zip, if not the usual one.

    >>> [sense.synsets for sense in choose_senses(["crane", "heron", "stork", "Xqzt"])]
    [('crane.n.05',), ('heron.n.02',), ('stork.n.01',), ()]
    """
    database, vocabulary = open_wordnet(wordnet), read_labels(labels)
    given = given_synsets(vocabulary, senses, database)
    keys = [given.get(row, label) for row, label in enumerate(vocabulary.names)]
    distinct = sorted(set(keys), key=str)
    names = [_name(key, database) for key in track(distinct, "Reading names")]
    chosen = dict(zip(distinct, _choose(names, pos, database), strict=True))
    counts = Counter(keys)
    return [
        sense_of(label, key, database) if isinstance(key, tuple) else _labelled(chosen[key], label, counts[key])
        for label, key in zip(vocabulary.names, keys, strict=True)
    ]


def sense_of(label: str, synsets: Sequence[int], wordnet: WordNet, **fields: Any) -> Sense:
    """The record for synsets that are certain, unless `fields` says otherwise."""
    if not synsets:
        return Sense(label, confidence=1.0)
    names, keys = tuple(wordnet.names[s] for s in synsets), tuple(map(wordnet.key, synsets))
    return replace(Sense(label, names, keys, 1.0, wordnet.definition(synsets[0])), **fields)


def list_slots(names: Sequence[Name], pos: str | None, wordnet: WordNet) -> tuple[list[Slot], str]:
    """All slots of a list, and its part of speech."""
    if pos is not None and pos not in (*POS_NAMES, *POS_NAMES.values()):
        raise InputError(f"pos is one of {', '.join(POS_NAMES)}, not {pos!r}.")
    code = POS_NAMES.get(pos, pos) if pos else list_pos(names, wordnet)
    return [slot for n, name in enumerate(names) for slot in slots_of(n, name, code, bool(pos), wordnet)], code


def _name(key: str | tuple[int, ...], wordnet: WordNet) -> Name:
    """A label's reading. Given synsets take part too, as evidence for the other labels."""
    if isinstance(key, str):
        return read_name(key, wordnet)
    senses = map(wordnet.first_sense, key[:1])
    return Name(tuple(Phrase((wordnet.written(s),), (s,), frozenset([s])) for s in senses))


def _choose(names: Sequence[Name], pos: str | None, wordnet: WordNet) -> list[Sense]:
    slots, code = list_slots(names, pos, wordnet)
    chosen = [Sense("")] * len(names)
    if not slots:
        return chosen
    model = Disambiguation(slots, code, wordnet)
    beliefs = model.beliefs(softened=True)
    rankings: dict[int, list[Any]] = defaultdict(list)
    for slot, (start, end) in zip(slots, pairwise(model.starts.tolist()), strict=True):
        if not slot.is_hint:
            rankings[slot.label].append(start + np.argsort(-beliefs[start:end], kind="stable"))
    for label, (head, *modifiers) in rankings.items():
        name = names[label]
        is_guess = name.is_partial or any(phrase.is_guess for phrase in name.phrases)
        synsets = dict.fromkeys(int(model.synsets[ranking[0]]) for ranking in (head, *modifiers))
        chosen[label] = sense_of(
            "",
            list(synsets)[:_MOST_SYNSETS],
            wordnet,
            confidence=round(float(beliefs[head[0]]) * (_GUESS_CONFIDENCE if is_guess else 1), 2),
            alternatives=tuple(wordnet.names[s] for s in model.synsets[head[1 : 1 + _MOST_ALTERNATIVES]]),
        )
    return chosen


def _labelled(sense: Sense, label: str, namesakes: int) -> Sense:
    """Labels of one name probably differ in meaning, and nothing tells which is which."""
    return replace(sense, label=label, confidence=round(sense.confidence / namesakes, 2))
