"""What speaks for each candidate sense: WordNet's own facts, the rest of its label, and the rest of the list."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.blocks import blocks
from labelgraph.construction.senses.candidates import Slot
from labelgraph.graph.structure import mask
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.bags import compound_parts, gloss_bags
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors
from labelgraph.wordnet.measure import Scores, paired_dots, scaled_rows, unit

Column = NDArray[np.floating]

_MOST_COMPARED = 1000
_BROADEST_CLASS = 5000
_CLOSE = 0.3
_AGENT_FRAMES = ~sum(1 << frame for frame in (1, 3, 4, 5, 10, 11, 12, 23, 34, 35))  # subject "Somebody"
_OBJECT_FRAMES = sum(1 << frame for frame in (8, 9, 14, 15, 16, 17, 18, 19, 20, 21, 30, 31))


class Evidence:
    """The features of a list's candidates: one row for each sense of each slot.

    Args:
        pos: The list's part of speech.
        about: The label that describes the list's field, if one does.
    """

    def __init__(self, slots: Sequence[Slot], pos: str, wordnet: WordNet, about: int | None = None) -> None:
        self.wordnet = wordnet
        sizes = [len(slot.senses) for slot in slots]
        self.starts = np.cumsum([0, *sizes])
        self.slot = np.repeat(np.arange(len(slots)), sizes)
        self._senses = np.array([sense for slot in slots for sense in slot.senses])
        self.synsets = wordnet.sense_synsets[self._senses]
        self.vectors = gloss_vectors(wordnet)[self.synsets]
        labels, self._slot_label = np.unique([slot.label for slot in slots], return_inverse=True)
        self.label = self._slot_label[self.slot]
        self._about = np.flatnonzero(labels == about)
        self._companions = np.bincount(self._slot_label)[self.label] - 1
        self._has_hint = np.bincount(self._slot_label, [slot.is_hint for slot in slots])[self.label] > 0
        self.is_head = np.array([slot.is_head for slot in slots])[self.slot]
        self._takes_object = np.array([slot.takes_object for slot in slots])[self.slot]
        self.is_action = self.is_head & (pos == "v")
        self.files = wordnet.lexfiles[self.synsets]
        # "Basketball" in "BasketballPass".
        self.is_scene = np.isin(self.files, (lexfiles.ACT, lexfiles.EVENT)) & ~self.is_head & (pos == "v")
        words: dict[tuple[str, ...], int] = {}
        spellings = (tuple(map(str.lower, slot.phrase.words)) for slot in slots)
        self._slot_word = np.array([words.setdefault(spelling, len(words)) for spelling in spellings])
        self._word = self._slot_word[self.slot]
        fixed = self._of_senses() | self._of_spelling(slots) | self._of_grammar()
        self.fixed: dict[str, Column] = {name: np.asarray(column, np.float64) for name, column in fixed.items()}

    def given(self, beliefs: Column) -> dict[str, Column]:
        """Every feature, given how likely each candidate is. No word is evidence for itself."""
        rows = np.arange(len(beliefs))
        by_slot = csr_array((beliefs.astype(np.float32), (self.slot, rows)))
        slots = by_slot @ self.vectors
        labels = _sums(self._slot_label) @ slots
        about = unit(labels[self._about].sum(axis=0, keepdims=True))[0]
        by_word = scaled_rows(_sums(self._slot_word), 1 / np.bincount(self._slot_word))
        rest_of_label = labels[self._slot_label]
        rest_of_label -= slots
        return (
            self.fixed
            | self._of_label(rest_of_label)
            | self._of_branches(by_word @ by_slot)
            | self._of_list(by_word @ slots)
            | {"about": self.vectors @ about, "agreement": self._agreement(beliefs)}
        )

    @cached_property
    def families(self) -> NDArray[np.intp]:
        """A number for each candidate. A noun shares one with the verb of its slot that it derives from."""
        rows = np.flatnonzero(self.is_action)
        own = mask(np.arange(len(rows)), self.synsets[rows], (len(rows), len(self.wordnet)))
        source, target = (own @ self.wordnet.related("+")).nonzero()
        row_of = dict(zip(zip(self.slot[rows].tolist(), self.synsets[rows].tolist(), strict=True), rows, strict=True))
        families = np.arange(len(self.slot))
        for row, synset in zip(rows[source].tolist(), target.tolist(), strict=True):
            verb = row_of.get((self.slot[row], synset))
            if verb is not None and self.wordnet.pos[synset] == "v" and (families[row] == row or verb < families[row]):
                families[row] = verb
        return families

    def _of_senses(self) -> dict[str, np.ndarray]:
        wordnet, files, synsets = self.wordnet, self.files, self.synsets
        bags = gloss_bags(wordnet)
        counts = np.log1p(np.bincount(self.families, wordnet.sense_counts[self._senses])[self.families])
        names, definitions = bags["synonyms"][synsets], bags["definition"][synsets]
        own_word = mask(np.arange(len(synsets)), wordnet.sense_lemmas[self._senses], names.shape)
        # A word of many senses says little about how well known each of them is.
        fame = bags["definition"].sum(axis=0) / np.bincount(wordnet.sense_lemmas) ** 2
        return {
            "fame": np.log1p((names - names.multiply(own_word)) @ fame),
            "defined_by_itself": (definitions.multiply(own_word).sum(axis=1) > 0) & ~self.is_action,
            "named_by_compound": (names @ compound_parts(wordnet)).multiply(own_word).sum(axis=1) > 0,
            "compounds": self._nearness_to_users(bags["synonyms"] @ compound_parts(wordnet)) * ~self.is_action,
            "count": counts,
            "person": files == lexfiles.PERSON,
            "generality": np.log(wordnet.descendant_counts[synsets]).clip(max=4),
            "parts": np.diff(wordnet.related("%p").indptr)[synsets] > 0,
            "length": np.log1p(np.diff(definitions.indptr)),
            "usage": self._nearness_to_users(bags["definition"]),
        }

    def _of_spelling(self, slots: Sequence[Slot]) -> dict[str, np.ndarray]:
        written = [self.wordnet.written(sense) for sense in self._senses.tolist()]
        # A capital means a proper name only in a list that is otherwise in lower case.
        capitals = np.array([slot.phrase.words[0][0].isupper() for slot in slots])
        wants_capital = capitals[self.slot] & (capitals.mean() < 0.5)
        first_names = [self.wordnet.words(synset)[0] for synset in self.synsets.tolist()]
        return {
            "inflected": np.array([sense not in slot.phrase.as_written for slot in slots for sense in slot.senses]),
            "proper": np.array([word[0].isupper() for word in written]) != wants_capital,
            "first_name": np.array([word == first for word, first in zip(written, first_names, strict=True)]),
        }

    def _of_grammar(self) -> dict[str, np.ndarray]:
        files, frames = self.files, self.wordnet.frames[self.synsets]
        is_verb = self.wordnet.pos[self.synsets] == "v"
        return {
            "thing": np.isin(files, lexfiles.THINGS) & ~self.is_action | self.is_scene,
            "bodily": np.isin(files, lexfiles.BODILY_ACTIONS) & self.is_action,
            "agent": self.is_action & (~is_verb | (frames & _AGENT_FRAMES > 0)),
            "transitive": self._takes_object & (frames & _OBJECT_FRAMES > 0),
            "opposed": self._has_opposite() & ~np.isin(files, lexfiles.TANGIBLE),
            "mentioned": self._mentions(),
            "class_mentioned": self._mentions_class(),
            "shared_field": self._shared_fields(),
        }

    def _nearness_to_users(self, uses: csr_array) -> Column:
        """How near a candidate is to the synsets that use its word, given synsets × the lemmas that they use."""
        lemmas, rows = np.unique(self.wordnet.sense_lemmas[self._senses], return_inverse=True)
        users = unit(uses[:, lemmas].T.tocsr() @ gloss_vectors(self.wordnet))
        return paired_dots(self.vectors, None, users, rows) * 4

    def _has_opposite(self) -> NDArray[np.bool_]:
        """Whether a candidate's antonym is a candidate too, as lists often hold both ends of a scale."""
        return self.wordnet.related("!")[self.synsets][:, np.unique(self.synsets)].sum(axis=1) > 0

    def _in_rest_of_label(self, own: csr_array, offered: csr_array) -> NDArray[np.bool_]:
        """Whether a candidate's row of `own` meets a row of `offered` in another slot of its label."""
        of_slots = mask(self.slot, np.arange(len(self.slot)), (len(self._slot_label), len(self.slot))) @ offered
        rest = (_sums(self._slot_label) @ of_slots)[self._slot_label] > of_slots
        return own.multiply(rest[self.slot]).sum(axis=1) > 0

    def _mentions(self) -> NDArray[np.bool_]:
        """Whether a candidate's gloss, or an ancestor's name, holds another phrase of its label."""
        bags, wordnet = gloss_bags(self.wordnet), self.wordnet
        text = (bags["definition"][self.synsets] + bags["examples"][self.synsets]).astype(bool)
        text += wordnet.lineage[self.synsets].astype(bool) @ bags["synonyms"].astype(bool)
        words = mask(np.arange(len(self.slot)), wordnet.sense_lemmas[self._senses], text.shape)
        return self._in_rest_of_label(text, words)

    def _mentions_class(self) -> NDArray[np.bool_]:
        """Whether a candidate's definition names a class of another phrase: one plays "a musical instrument"."""
        bags, wordnet = gloss_bags(self.wordnet), self.wordnet
        is_telling = (wordnet.descendant_counts < _BROADEST_CLASS) & (wordnet.pos == "n")
        classes = wordnet.lineage[self.synsets].multiply(is_telling) > 1
        return self._in_rest_of_label(bags["definition"][self.synsets], classes @ bags["synonyms"].astype(bool))

    def _shared_fields(self) -> NDArray[np.bool_]:
        """Whether another phrase of the label may name a candidate's field, as soccer does a penalty's."""
        fields = self.wordnet.related(";c")[self.synsets]
        return self._in_rest_of_label(fields, self.wordnet.lineage[self.synsets].astype(bool))

    def _of_label(self, rest_of_label: Scores) -> dict[str, Column]:
        """How near a candidate is to the other words of its label."""
        context = paired_dots(self.vectors, None, rest_of_label, self.slot) / np.sqrt(self._companions.clip(1))
        # A hint is there for the very purpose of choosing. A verb's object says less: any sense may take it.
        return {"context": context * (1 + self._has_hint) * np.where(self.is_action, 0.5, 1)}

    def _agreement(self, beliefs: Column) -> Column:
        """The mean belief in a candidate wherever else its word stands.

        A word tends to keep one sense in a list, unless the words before it qualify it: "GolfSwing", "TennisSwing".
        """
        _, places = self._distinct_rows
        elsewhere = (np.bincount(places, beliefs)[places] - beliefs) / (np.bincount(places)[places] - 1).clip(1)
        return elsewhere * (self._takes_object | ~self.is_head)

    def _of_branches(self, by_word: csr_array) -> dict[str, Column]:
        """How much denser in the list's words the branches above a candidate are than WordNet as a whole."""
        lineage = self.wordnet.lineage[self.synsets]
        masses = csr_array(by_word @ lineage.astype(bool))
        masses.sort_indices()
        links = lineage.tocoo()
        others = (masses.sum(axis=0)[links.col] - masses[self._word[links.row], links.col]).clip(0)
        expected = self.wordnet.descendant_counts[links.col] * by_word.shape[0] / len(self.wordnet)
        lift = np.log((others + 0.5) / (expected + 0.5))
        return {"kin": np.add.reduceat(lift, lineage.indptr[:-1]) / np.diff(lineage.indptr)}

    def _of_list(self, words: Scores) -> dict[str, Column]:
        """How near a candidate is to the list as a whole, and to how many of its words it is close."""
        stride = -(-len(words) // _MOST_COMPARED)
        compared = unit(words[::stride].copy())
        # A word has the same candidates in all its slots, so one of those speaks for all.
        rows, places = self._distinct_rows
        topic, neighbours = np.zeros((2, len(rows)))
        for block in blocks(len(rows), 16 * len(compared)):
            closeness, word = self.vectors[rows[block]] @ compared.T, self._word[rows[block]]
            is_compared = word % stride == 0
            closeness[is_compared, word[is_compared] // stride] = 0
            topic[block] = closeness.sum(axis=1) / (len(compared) + 2) * 10
            neighbours[block] = np.log1p(np.count_nonzero(closeness > _CLOSE, axis=1))
        return {"topic": topic[places], "neighbours": neighbours[places]}

    @cached_property
    def _distinct_rows(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        _, rows, places = np.unique(self._word << 32 | self.synsets, return_index=True, return_inverse=True)
        return rows, places


def _sums(groups: NDArray[np.integer]) -> csr_array:
    """The matrix that adds up the rows of each group."""
    return csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
