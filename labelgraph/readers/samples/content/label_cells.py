"""Cells that each hold a sample's labels: names or numbers between any separator, or a mark for every label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import isnan
from operator import methodcaller

import numpy as np
from scipy.sparse import csr_array, eye_array

from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.marks import MISSING, mark_of, stated_mark
from labelgraph.readers.samples.cells.series import Coder, Series
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.text.decoding import folded

NOTHING = frozenset(("nofinding", "nofindings", "none", "nolabel", "nolabels", "nothing"))
"""Words for a sample with no label, as `folded` writes them."""

_USUAL_SEPARATORS = r"[|;,\n\t]"
_BETWEEN_WORDS = re.compile(r"(?<=[\w)])(?: and |[^\w()]+|__+)(?=\w)")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_QUOTED_LIST = re.compile(rf"(?:(?:{_QUOTED.pattern})[\s,]*)++")
_NUMBERS = re.compile(r"(?:[-+]?\d+(?:\.\d*)?[\s|;,#/]*)++")
_SAMPLE_CELLS, _MOST_SEPARATORS, _MOST_PIECES_IN_A_NAME, _LONGEST_SAMPLE_CELL = 200, 8, 12, 2000


class LabelCells:
    """A column read as label sets. A name may hold the separator: the longest known name wins."""

    def __init__(self, column: Series, lexicon: Lexicon) -> None:
        self.column, self._lexicon = column, lexicon

    def labels(self, cell: str) -> list[str]:
        return self._split(cell, self._separator)

    @cached_property
    def known_share(self) -> float:
        """The share of filled rows that name only nodes of the graph. 0 if no row names any."""
        if not self.nodes:
            return 0.0
        return self.column.share(lambda cell: all(map(self._is_known, self.labels(cell[:_LONGEST_SAMPLE_CELL]))))

    @cached_property
    def nodes(self) -> set[int]:
        """Those that a sample of the cells name."""
        return {node for cell in self._sample for word in self.labels(cell) for node in self._lexicon.nodes(word)}

    @property
    def names_labels(self) -> bool:
        """Whether any of `nodes` is a label, rather than a concept."""
        graph = self._lexicon.graph
        return graph is not None and bool(graph.is_label[list(self.nodes)].any())

    def targets(self, source: str, request: Request) -> Targets:
        """A row for each row of the column."""
        if (marks := self._marks()) is not None:
            return Targets.of_array(marks[self.column.codes], source, options=request.options)
        # Cells may all differ, but their pieces are few: each distinct piece is read once.
        pieces, holds = self._pieces()
        meanings = [{word: self._meaning(word, request) for word in self.labels(piece)} for piece in pieces]
        distinct = Targets.of_sets([[word for word in own if own[word] == 1] for own in meanings], source)
        by_cell = csr_array(holds @ distinct.matrix)
        by_cell.data[:] = 1
        is_unknown = holds @ np.array([any(map(isnan, own.values())) for own in meanings]) > 0
        dropped = {word: meaning for own in meanings for word, meaning in own.items() if meaning != 1}
        notes = [f"{word!r} means {'unknown' if isnan(meaning) else 'no label'}." for word, meaning in dropped.items()]
        if "" in self.column.values:
            is_blank_unknown = isnan(self._meaning("", request))
            is_unknown[self.column.values.index("")] = is_blank_unknown
            notes.append(f"A blank cell means {'unknown' if is_blank_unknown else 'no label'}.")
        codes = self.column.codes.astype(np.int64)
        is_incomplete = is_unknown[codes] if is_unknown.any() else None
        return replace(distinct, matrix=by_cell[codes], is_incomplete=is_incomplete, notes=notes)

    def _pieces(self) -> tuple[Sequence[str], csr_array]:
        """The distinct cells cut at a separator that no name holds; and cells × pieces, where each piece occurs."""
        cells = self.column.values
        sample = "".join(self._sample)
        are_numbers = all(_NUMBERS.fullmatch(cell) for cell in self._sample if cell)
        separator = max(("|", ";", ",", " " if are_numbers else self._separator or "|"), key=sample.count)
        is_spelling = not are_numbers and separator in (" ", "+", "-", "and")
        if is_spelling or separator not in sample or self._lexicon.has_word_with(separator.strip() or "|"):
            return cells, csr_array(eye_array(len(cells), dtype=np.float32))
        if "[" in sample or "{" in sample or "(" in sample:
            cells = [cell if cell in self._lexicon else _unbracketed(cell) for cell in cells]
        coder = Coder()
        coder.add(separator.join(cells).split(separator))
        pieces = coder.series(self.column.title)
        starts = np.r_[0, np.cumsum(np.fromiter(map(methodcaller("count", separator), cells), int) + 1)]
        ones = np.ones(len(pieces.codes), np.float32)
        return [piece.strip() for piece in pieces.values], csr_array((ones, pieces.codes.astype(np.int64), starts))

    def _meaning(self, word: str, request: Request) -> float:
        """1 for a label, 0 for a word that stands for none, or NaN for one that leaves the row open."""
        if (stated := stated_mark(word, request.options)) is not None:
            return stated
        if word and word in self._lexicon:
            return 1
        if not word or folded(word) in NOTHING:
            return 0
        return np.nan if word.lower() in MISSING else 1

    def _is_known(self, word: str) -> bool:
        return word in self._lexicon or folded(word) in NOTHING or word.lower() in MISSING

    @cached_property
    def _sample(self) -> Sequence[str]:
        values = self.column.values
        return [cell[:_LONGEST_SAMPLE_CELL] for cell in values[:: len(values) // _SAMPLE_CELLS + 1]]

    @cached_property
    def _separator(self) -> str | None:
        """The text between labels, besides the usual ones: that which makes the most cells readable."""
        unread = [cell for cell in self._sample if not all(map(self._is_known, self._split(cell, None)))][:30]
        found = Counter(between.strip() or " " for cell in unread for between in _BETWEEN_WORDS.findall(cell))
        candidates = [text for text, _ in found.most_common(_MOST_SEPARATORS)]
        read = {text: sum(all(map(self._is_known, self._split(cell, text))) for cell in unread) for text in candidates}
        best = max(read, key=read.__getitem__, default=None)
        return best if best is not None and read[best] else None

    def _split(self, cell: str, separator: str | None) -> list[str]:
        inner = _unbracketed(cell)
        # Loosely spelled, `1 2` would be the id 12.
        if _NUMBERS.fullmatch(inner) and not self._lexicon.has_exactly(cell):
            numbers = re.findall(r"-?[\d.]+", inner)
            return [number if number in self._lexicon else re.sub(r"\.0*$", "", number) for number in numbers]
        if not cell or cell in self._lexicon:
            return [cell] if cell else []
        if _QUOTED_LIST.fullmatch(inner):
            return [single or double for single, double in _QUOTED.findall(inner)]
        own = "" if separator is None else r"\s+and\s+|" if separator == "and" else f"{re.escape(separator)}|"
        return self._joined(re.split(f"({own}{_USUAL_SEPARATORS})", inner))

    def _joined(self, parts: list[str]) -> list[str]:
        """The names among parts that are by turns a piece and a separator."""
        names, start = [], 0
        while start < len(parts):
            longest = min(len(parts), start + 2 * _MOST_PIECES_IN_A_NAME - 1)
            ends = (end for end in range(longest, start + 1, -2) if "".join(parts[start:end]).strip() in self._lexicon)
            end = next(ends, start + 1)
            name = "".join(parts[start:end]).strip()
            names.append(name if name in self._lexicon else name.strip("'\""))
            start = end + 1
        return list(filter(None, names))

    def _marks(self) -> np.ndarray | None:
        """Distinct cells × labels, if each cell is a row of marks such as `[1, 0, 1, 0]` or `1010`."""
        count = self._lexicon.label_count
        rows: list[list[float | None]] = []
        for cell in self.column.values:
            is_bits = len(cell) == count > 2 and not cell.strip("01") and cell not in self._lexicon
            words = list(cell) if is_bits else re.findall(r"[^\s|;,\[\]()]+", cell)
            marks = [mark_of(word) for word in words]
            if not marks or None in marks or len(marks) != len(rows[0] if rows else marks):
                return None
            rows.append(marks)
        # No sample names a class twice, and `[0, 1]` may be two classes.
        has_repeats = any(len(set(row)) < len(row) for row in rows)
        return np.array(rows, np.float32) if len(rows[0]) == count or has_repeats else None


def _unbracketed(cell: str) -> str:
    return cell[1:-1].strip() if cell[:1] + cell[-1:] in ("[]", "{}", "()") else cell
