"""The table of senses that a user reviews, edits and passes back."""

import csv
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from pathlib import Path

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.files import PathLike, spreadsheet_text
from labelgraph.graph.sense import Sense
from labelgraph.progress import log
from labelgraph.readers.tables.table import titled
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.taxonomies.labels import Vocabulary
from labelgraph.readers.text.decoding import folded
from labelgraph.wordnet.database import OFFSETS_DIFFER, WordNet, is_id, is_reference

Overrides = PathLike | Mapping[str, str | Sequence[str] | None]

_STRAY_ID_SHARE = 0.02
_MOST_SUGGESTED = 20
_NODE_KEY = re.compile(r"(.*?) ?\(\w+(?: (\d+))?\)'*")
_SEAL = "# Edit `synsets`, or write none, and pass this file with --senses. Unedited: "


def sense_table(senses: Iterable[Sense], wordnet: WordNet, separator: str = "\t") -> str:
    """The table's text. Its last line is a checksum, which shows whether anyone has edited it."""
    text = StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(["label", "synsets", "confidence", "gloss", "alternatives", "doubt"])
    for sense in senses:
        others = " | ".join(f"{name} ({wordnet.definition(wordnet.synset(name))[:60]})" for name in sense.alternatives)
        synsets = " ".join(sense.synsets) or "none"
        cells = sense.label, synsets, f"{sense.confidence:.2f}", sense.gloss, others, f"{sense.risk:.2f}"
        writer.writerow(map(spreadsheet_text, cells))
    return _sealed(text.getvalue())


def is_unedited_table(path: PathLike) -> bool:
    text = Path(path).read_text("utf-8", errors="replace")
    return text == _sealed(text.rpartition(_SEAL)[0])


def _sealed(table: str) -> str:
    return f"{table}{_SEAL}{hashlib.sha256(table.encode()).hexdigest()[:12]}\n"


def given_synsets(labels: Vocabulary, overrides: Overrides | None, wordnet: WordNet) -> dict[int, tuple[int, ...]]:
    """The synsets of the labels that need no choice, by position: overrides first, then ids and references."""
    given = _overridden(labels, overrides, wordnet) if overrides is not None else {}
    lacking = []
    for row, (name, label_id) in enumerate(zip(labels.names, labels.ids, strict=True)):
        reference = next(filter(is_reference, (name.partition(" ")[0], label_id or "")), None)
        if reference and row not in given:
            if (synset := wordnet.find(reference)) is None:
                lacking.append(reference)
            else:
                given[row] = (synset,)
    _report(lacking, len(labels.names), wordnet)
    return given


def _report(lacking: list[str], label_count: int, wordnet: WordNet) -> None:
    """Name all the references that WordNet lacks at once."""
    ids = list(filter(is_id, lacking))
    # A few slips are usual in published tables. More mean another WordNet, whose ids name the wrong synsets here.
    if len(ids) > max(_STRAY_ID_SHARE * label_count, label_count > 2):
        raise InputError(f"This WordNet {wordnet.version} has no synset at the offsets {some(ids)}. {OFFSETS_DIFFER}")
    if lacking:
        hinted, rest = lacking[:_MOST_SUGGESTED], lacking[_MOST_SUGGESTED:]
        lines = [f"  {name}{'' if is_id(name) else wordnet.suggestions(name)}" for name in hinted]
        lines += [f"  {', '.join(rest)}"] if rest else []
        heading = f"WordNet lacks {len(lacking):,} of the synsets. Their labels stay; give them others with --senses."
        log.warning("\n".join([heading, *lines]))


def _overridden(labels: Vocabulary, overrides: Overrides, wordnet: WordNet) -> dict[int, tuple[int, ...]]:
    exact, loose = defaultdict(list), defaultdict(list)
    for row, (name, label_id) in enumerate(zip(labels.names, labels.ids, strict=True)):
        exact[name].append(row)
        loose[folded(name)].append(row)
        if label_id not in (None, name):
            loose[folded(str(label_id))].append(row)
    stated: dict[tuple[int, ...], list[tuple[int, ...]]] = defaultdict(list)
    for place, label, text in _entries(overrides):
        rows = exact.get(label) or loose.get(folded(label)) or _with_key(label, exact)
        if not rows:
            raise InputError(f"{place}: {label!r} is not in the label list.{did_you_mean(label, labels.names)}")
        try:
            references = [] if text.casefold() == "none" else re.split(r"[\s,;|]+", text)
            stated[tuple(rows)].append(tuple(wordnet.synset(reference) for reference in references if reference))
        except InputError as error:
            raise InputError(f"{place}, for {label!r}: {error}") from None
    given: dict[int, tuple[int, ...]] = {}
    for namesakes in sorted(stated, key=len, reverse=True):  # so that a row of its own has the last word
        entries = stated[namesakes]
        # Labels of one name take their rows in turn. Otherwise, all of a name's rows hold for it.
        joined = tuple(dict.fromkeys(synset for entry in entries for synset in entry))
        given |= dict(
            zip(namesakes, entries if len(entries) == len(namesakes) else [joined] * len(namesakes), strict=True)
        )
    return given


def _with_key(key: str, rows_by_name: Mapping[str, list[int]]) -> list[int]:
    """The row that a graph's key stands for: "crane (labels 2)" is the second label called "crane"."""
    match = _NODE_KEY.fullmatch(key)
    rows = rows_by_name.get(match[1], []) if match else []
    return rows[int(match[2]) - 1 : int(match[2])] if match and match[2] else rows


def _entries(overrides: Overrides) -> list[tuple[str, str, str]]:
    """The place, label and synsets of each override. An empty cell leaves the choice to us."""
    if not isinstance(overrides, str | os.PathLike):
        texts = {label: v if isinstance(v, str) else " ".join(v or ["none"]) for label, v in overrides.items()}
        return [("senses", label, text.strip()) for label, text in texts.items()]
    table = read_table(overrides)
    if len(table.columns) < 2:
        table = read_table(overrides, split_on_spaces=True)
    if len(table.columns) < 2:
        raise InputError(f"{overrides} needs two columns: a label, and its synsets or `none`.")
    synsets = titled(("synsets", "synset", "senses", "sense"), table.columns)
    synsets = synsets or next((column for column in table.columns if column.is_id), table.columns[1])
    others = [column for column in table.columns if column is not synsets]
    names = titled(("label", "name"), others) or others[0]
    rows = zip(table.lines, names.cells, synsets.cells, strict=True)
    return [(f"{overrides}, line {line}", label, text) for line, label, text in rows if text]
