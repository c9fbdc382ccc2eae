"""Choosing all senses together: a log-linear model whose evidence is what the other labels probably mean."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.candidates import ACT_FILE, ANIMAL_FILE, ARTIFACT_FILE, PERSON_FILE, THING_FILES, Slot
from labelgraph.wordnet.bags import gloss_bags
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors
from labelgraph.wordnet.measure import blocks, unit

Column = NDArray[np.floating]

FITTED_WEIGHTS = {
    "field": -0.38,
    "parts": 0.28,
    "animal": 0.28,
    "artifact": 0.24,
    "length": 0.42,
    "usage": 1.19,
    "rank": 0.16,
    "count": 1.01,
    "inflected": -3.24,
    "proper": -0.65,
    "thing": 0.47,
    "person": -1.29,
    "generality": 0.24,
    "kin": 1.06,
    "topic": 1.76,
    "neighbours": 0.42,
}
"""Fitted on the THINGS names by benchmarks/fit_senses.py."""
SET_WEIGHTS = {"bodily": 1.5, "agent": 1.0, "context": 12.0, "mentioned": 2.0, "count_in_phrase": -0.15}
"""THINGS has no verbs and no phrases, so these are set by judgement."""

ROUNDS = 4
# The model is too sure of itself on lists unlike the one it was fitted on.
_TEMPERATURE = 1.75
_MOST_WITNESSES = 2000
# Numbers from lexnames(5).
_BODILY_FILES = (ACT_FILE, 29, 33, 34, 35, 36, 38, 39)  # body, competition, consumption, contact, ...
_AGENT_FRAMES = ~sum(1 << frame for frame in (1, 3, 4, 5, 10, 11, 12, 23, 34, 35))  # subject "Somebody"


class Disambiguation:
    """One row for each candidate sense of each slot."""

    def __init__(self, slots: Sequence[Slot], pos: str, wordnet: WordNet) -> None:
        self._wordnet = wordnet
        sizes = [len(slot.senses) for slot in slots]
        self.starts = np.cumsum([0, *sizes])
        self._slot = np.repeat(np.arange(len(slots)), sizes)
        senses = np.array([sense for slot in slots for sense in slot.senses])
        self.synsets = wordnet.sense_synsets[senses]
        self._slot_label = np.unique([slot.label for slot in slots], return_inverse=True)[1]
        self._label = self._slot_label[self._slot]
        self._is_head = np.array([slot.is_head for slot in slots])[self._slot]
        self._has_hint = np.bincount(self._slot_label, [slot.is_hint for slot in slots])[self._label] > 0
        self._vectors = gloss_vectors(wordnet)[self.synsets]
        self._own = self._own_evidence(slots, senses, pos)

    def beliefs(self, weights: Mapping[str, float] = FITTED_WEIGHTS, softened: bool = False) -> Column:
        """The probability of each candidate within its slot."""
        weights = {**SET_WEIGHTS, **weights}

        def believed(evidence: Mapping[str, Column]) -> Column:
            return self._softmax(np.sum([weights[name] * column for name, column in evidence.items()], axis=0))

        beliefs = believed(self._own)
        for _ in range(ROUNDS):
            beliefs = believed(self.evidence(beliefs))
        return self._softmax(np.log(beliefs + 1e-30) / _TEMPERATURE) if softened else beliefs

    def evidence(self, beliefs: Column) -> dict[str, Column]:
        """Every feature of every candidate. No label is evidence for itself."""
        by_label = csr_array((beliefs.astype(np.float32), (self._label, np.arange(len(beliefs)))))
        return self._own | {"kin": self._kin_evidence(by_label)} | self._gloss_evidence(by_label, beliefs)

    def _softmax(self, scores: Column) -> Column:
        odds = np.exp(scores - np.maximum.reduceat(scores, self.starts[:-1])[self._slot])
        return odds / np.add.reduceat(odds, self.starts[:-1])[self._slot]

    def _own_evidence(self, slots: Sequence[Slot], senses: NDArray[np.int64], pos: str) -> dict[str, Column]:
        wordnet, files = self._wordnet, self._wordnet.lexfiles[self.synsets]
        rows = [(slots[slot].phrase, sense) for slot, sense in zip(self._slot.tolist(), senses.tolist(), strict=True)]
        is_action = self._is_head & (pos == "v")
        # A capital means a proper name only in a list that is otherwise in lower case.
        capitals = np.array([slot.phrase.words[0][0].isupper() for slot in slots])
        wants_capital = capitals[self._slot] & (capitals.mean() < 0.5)
        has_capital = np.array([wordnet.written(sense)[0].isupper() for sense in senses.tolist()])
        is_verb = wordnet.pos[self.synsets] == "v"
        columns = {
            "rank": np.log1p(wordnet.sense_ranks[senses]),
            "count": np.log1p(wordnet.sense_counts[senses]),
            # A phrase's other words say more about its sense than running text does.
            "count_in_phrase": np.log1p(wordnet.sense_counts[senses])
            * (np.bincount(self._slot_label)[self._label] > 1),
            "inflected": [sense not in phrase.as_written for phrase, sense in rows],
            "proper": has_capital != wants_capital,
            "thing": np.isin(files, THING_FILES) & ~is_action | (files == ACT_FILE) & ~self._is_head & (pos == "v"),
            "person": files == PERSON_FILE,
            "generality": np.log(wordnet.descendant_counts[self.synsets]).clip(max=4),
            "field": np.diff(wordnet.related(";c").indptr)[self.synsets] > 0,
            "parts": np.diff(wordnet.related("%p").indptr)[self.synsets] > 0,
            "animal": files == ANIMAL_FILE,
            "artifact": files == ARTIFACT_FILE,
            "length": np.log1p(np.diff(gloss_bags(wordnet)["definition"].indptr)[self.synsets]),
            "usage": self._usage(senses),
            "bodily": np.isin(files, _BODILY_FILES) & is_action,
            "agent": is_action & (~is_verb | (wordnet.frames[self.synsets] & _AGENT_FRAMES > 0)),
            "mentioned": self._mentions(senses) if len(slots) > self._slot_label.max() + 1 else 0 * senses,
        }
        return {name: np.asarray(column, np.float64) for name, column in columns.items()}

    def _usage(self, senses: NDArray[np.int64]) -> Column:
        """How near a candidate is to the definitions that use its word."""
        lemmas, rows = np.unique(self._wordnet.sense_lemmas[senses], return_inverse=True)
        uses = unit(gloss_bags(self._wordnet)["definition"][:, lemmas].T @ gloss_vectors(self._wordnet))
        return np.einsum("ij,ij->i", self._vectors, uses[rows]) * 4

    def _mentions(self, senses: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether a candidate's gloss, or an ancestor's name, holds another phrase of its label."""
        bags, wordnet = gloss_bags(self._wordnet), self._wordnet
        text = (bags["definition"][self.synsets] + bags["examples"][self.synsets]).astype(bool)
        text += wordnet.lineage[self.synsets].astype(bool) @ bags["synonyms"].astype(bool)
        shape = len(self._slot_label), len(wordnet.lemmas)
        own = csr_array((np.ones(len(senses), bool), (self._slot, wordnet.sense_lemmas[senses])), shape=shape)
        labels = csr_array((np.ones(shape[0], bool), (self._slot_label, np.arange(shape[0]))))
        return text.multiply((labels @ own)[self._label] > own[self._slot]).sum(axis=1) > 0

    def _kin_evidence(self, by_label: csr_array) -> Column:
        """How much denser in labels the branches above a candidate are than WordNet as a whole."""
        lineage = self._wordnet.lineage[self.synsets]
        masses = csr_array(by_label @ lineage.astype(bool))
        masses.sort_indices()
        links = lineage.tocoo()
        others = (masses.sum(axis=0)[links.col] - masses[self._label[links.row], links.col]).clip(0)
        expected = self._wordnet.descendant_counts[links.col] * by_label.shape[0] / len(self._wordnet)
        lift = np.log((others + 0.5) / (expected + 0.5))
        return np.add.reduceat(lift, lineage.indptr[:-1]) / np.diff(lineage.indptr)

    def _gloss_evidence(self, by_label: csr_array, beliefs: Column) -> dict[str, Column]:
        sums = by_label @ self._vectors
        by_slot = csr_array((beliefs.astype(np.float32), (self._slot, np.arange(len(beliefs)))))
        rest_of_label = (sums[self._slot_label] - by_slot @ self._vectors)[self._slot]
        others = np.bincount(self._slot_label)[self._label] - 1
        context = np.einsum("ij,ij->i", self._vectors, rest_of_label) / np.sqrt(others.clip(1))
        context *= 1 + self._has_hint  # a hint is there for the very purpose of choosing

        stride = -(-len(sums) // _MOST_WITNESSES)
        witnesses = unit(sums[::stride].copy())
        topic, neighbours = np.zeros((2, len(beliefs)))
        undecided = np.flatnonzero(np.diff(self.starts)[self._slot] > 1)
        for block in blocks(len(undecided), len(witnesses)):
            rows = undecided[block]
            closeness = self._vectors[rows] @ witnesses.T
            is_witness = self._label[rows] % stride == 0
            closeness[is_witness, self._label[rows][is_witness] // stride] = 0
            topic[rows] = closeness.sum(axis=1) / (len(witnesses) + 2) * 10
            neighbours[rows] = np.log(np.exp(closeness * 8).sum(axis=1) + 8)
        return {"context": context, "topic": topic, "neighbours": neighbours}
