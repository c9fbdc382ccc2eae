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
from labelgraph.wordnet.database import WordNet, is_reference

Overrides = PathLike | Mapping[str, str | Sequence[str] | None]

_STRAY_ID_SHARE = 0.02
_SEAL = "# Edit `synsets`, or write none, and pass this file with --senses. Unedited: "


def sense_table(senses: Iterable[Sense], wordnet: WordNet, separator: str = "\t") -> str:
    """The table's text. Its last line is a checksum, which shows whether anyone has edited it."""
    text = StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(["label", "synsets", "confidence", "gloss", "alternatives"])
    for sense in senses:
        others = " | ".join(f"{name} ({wordnet.definition(wordnet.synset(name))[:60]})" for name in sense.alternatives)
        cells = sense.label, " ".join(sense.synsets) or "none", f"{sense.confidence:.2f}", sense.gloss, others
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
    stray_ids, unknown_names = [], {}
    for row, (name, label_id) in enumerate(zip(labels.names, labels.ids, strict=True)):
        reference = next(filter(is_reference, (name.partition(" ")[0], label_id or "")), None)
        if reference and row not in given:
            try:
                given[row] = (wordnet.synset(reference),)
            except InputError as error:
                if "." in reference and name.startswith(reference):  # a synset's name, unlike an id, fits any version
                    given[row], unknown_names[reference] = (), str(error)
                    continue
                stray_ids.append(reference)
                # A few slips are usual in published tables. More mean another WordNet, and then the ids
                # that do exist here may name the wrong synsets.
                if reference != label_id or name == label_id or len(stray_ids) > _STRAY_ID_SHARE * len(labels.names):
                    raise
    if unknown_names:
        heading = "These labels keep their place, but have no sense. Correct them, or give them one with --senses:"
        log.warning("\n  ".join([heading, *unknown_names.values()]))
    if stray_ids:
        log.warning(f"WordNet lacks the ids {some(stray_ids)}, so those labels go by their names.")
    return given


def _overridden(labels: Vocabulary, overrides: Overrides, wordnet: WordNet) -> dict[int, tuple[int, ...]]:
    exact, loose = defaultdict(list), defaultdict(list)
    for row, (name, label_id) in enumerate(zip(labels.names, labels.ids, strict=True)):
        exact[name].append(row)
        loose[folded(name)].append(row)
        if label_id not in (None, name):
            loose[folded(str(label_id))].append(row)
    stated: dict[tuple[int, ...], list[tuple[int, ...]]] = defaultdict(list)
    for place, label, text in _entries(overrides):
        rows = exact.get(label) or loose.get(folded(label))
        if not rows:
            raise InputError(f"{place}: {label!r} is not in the label list.{did_you_mean(label, labels.names)}")
        try:
            references = [] if text.casefold() == "none" else re.split(r"[\s,;|]+", text)
            stated[tuple(rows)].append(tuple(wordnet.synset(reference) for reference in references if reference))
        except InputError as error:
            raise InputError(f"{place}, for {label!r}: {error}") from None
    given: dict[int, tuple[int, ...]] = {}
    for namesakes, entries in stated.items():
        # Labels of one name take their rows in turn. Otherwise, all of a name's rows hold for it.
        joined = tuple(dict.fromkeys(synset for entry in entries for synset in entry))
        given |= dict(
            zip(namesakes, entries if len(entries) == len(namesakes) else [joined] * len(namesakes), strict=True)
        )
    return given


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
