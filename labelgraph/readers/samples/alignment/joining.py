"""Giving data files the labels of separate annotations: by key where both sides have one, else by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph.annotations import Annotations
from labelgraph.progress import log
from labelgraph.readers.samples.by_format.video_folders import frame_targets
from labelgraph.readers.samples.content.dataset import Dataset, Rows, is_per_frame
from labelgraph.readers.samples.content.intervals import Intervals
from labelgraph.readers.samples.content.pairing import ROW_INDEX, Keys, paired_by_keys
from labelgraph.readers.samples.content.splits import UNMARKED, Splits, agree


@dataclass(frozen=True)
class Link:
    labels: Dataset
    rows: Rows
    """For each sample of a data file, its sample in `labels`, or -1."""


def links_of(files: Sequence[Dataset], sources: Sequence[Dataset | Intervals], fps: float | None) -> list[list[Link]]:
    """For each data file, the annotations that hold its samples. As many files as sources pair in order."""
    is_in_order = len(files) == len(sources)
    links, start = [], 0
    for place, file in enumerate(files):
        own = [sources[place]] if is_in_order else sources
        # Each file counts its own rows from 0, so the count says nothing across files.
        found = [_by_key(file, source, fps, trusts_row_index=is_in_order) for source in own]
        if None in found:
            first, total = (0, len(file)) if is_in_order else (start, sum(map(len, files)))
            found = [*_by_position(file, own, first, total)]
        elif is_in_order and not _pairing(found):
            found = [_by_key(file, source, fps, trusts_row_index=False) for source in sources]
        if not (paired := _pairing(found)):
            raise InputError(
                f"No sample of {file.source} ({_examples(file)}) is in {own[0].source} ({_examples(own[0])}). "
                "Name the columns to pair with --role COLUMN=id, or pair by position with --role COLUMN=ignore."
            )
        links.append(paired)
        start += len(file)
    _check_use(files, sources, links)
    return links


def joined(file: Dataset, links: Sequence[Link]) -> Dataset:
    """The samples that have annotations, with those. The links' labels are matched to the graph by now."""
    has_labels = np.any([link.rows >= 0 for link in links], axis=0)
    if left_out := np.count_nonzero(~has_labels):
        log.warning(f"{left_out:,} samples of {file.source} are not in {links[0].labels.source}, and are left out.")
        file = file.take(np.flatnonzero(has_labels))
    parts = []
    for link in links:
        labels, rows = link.labels, link.rows[has_labels]
        assert labels.annotations is not None
        file.splits = _splits(file, labels, rows)
        file.is_per_frame, file.is_hierarchical = labels.is_per_frame, labels.is_hierarchical
        if labels.is_per_frame != links[0].labels.is_per_frame:
            raise InputError(f"Only one of {labels.source} and {links[0].labels.source} has labels for each frame.")
        parts.append(_rows_for(file, labels, rows))
    file.targets, file.annotations = None, parts[0] if len(parts) == 1 else _overlaid(parts)
    return file


def _pairing(links: Sequence[Link | None]) -> list[Link]:
    return [link for link in links if link is not None and (link.rows >= 0).any()]


def _keys(data: Dataset) -> Keys:
    return data.keys or ({} if data.sample_names is None else {"name": data.sample_names})


def _examples(source: Dataset | Intervals) -> str:
    return some(source.videos if isinstance(source, Intervals) else next(iter(_keys(source).values()), ()), 2)


def _by_key(file: Dataset, source: Dataset | Intervals, fps: float | None, trusts_row_index: bool) -> Link | None:
    """None if a side has no key."""
    labels = frame_targets(file, source, fps) if isinstance(source, Intervals) else source
    if labels is None:
        return Link(Dataset(source.source), np.full(len(file), -1))
    keys = {title: names for title, names in _keys(file).items() if trusts_row_index or title != ROW_INDEX}
    if (found := paired_by_keys(keys, _keys(labels), file.source, labels.source)) is None:
        return None
    if (found[0] >= 0).any():
        file.note(found[1])
    return Link(labels, found[0])


def _by_position(file: Dataset, sources: Sequence[Dataset | Intervals], start: int, total: int) -> list[Link]:
    """The sources are for `total` samples, of which this file's begin at `start`."""
    labels = [source for source in sources if isinstance(source, Dataset)]
    file.is_paired_by_position = True
    file.note(f"Its rows pair by position with those of {some(source.source for source in labels)}.")
    if len(labels) == 1 and total == len(file):
        only = labels[0]
        assert only.targets is not None
        if is_per_frame(file, len(only), only.targets.matrix.shape[1], only.source):
            only.lengths, only.is_per_frame = file.lengths, True
        return [Link(only, np.arange(len(file)))]
    sizes = list(map(len, labels))
    if set(sizes) == {total} and len(labels) > 1:  # each speaks of all the samples
        return [Link(source, np.arange(len(file)) + start) for source in labels]
    if sum(sizes) != total:
        raise InputError(
            f"The data files have {total:,} samples, but the annotations have {sum(sizes):,}. "
            "Pass one --annotations for each --data, or give both a column of ids."
        )
    firsts = np.cumsum([0, *sizes])
    places = [np.arange(len(file)) + start - first for first in firsts]
    return [Link(s, np.where((p >= 0) & (p < len(s)), p, -1)) for s, p in zip(labels, places, strict=False)]


def _check_use(files: Sequence[Dataset], sources: Sequence[Dataset | Intervals], links: list[list[Link]]) -> None:
    used = {link.labels.source for own in links for link in own}
    if unused := [source for source in sources if source.source not in used]:
        raise InputError(
            f"No sample of {unused[0].source} ({_examples(unused[0])}) is in {some(f.source for f in files)}."
        )
    # Ids such as 1, 2, 3 start anew in each file, and would get the first file's labels.
    claims: dict[int, tuple[Dataset, Rows]] = {}
    for file, link in ((file, link) for file, own in zip(files, links, strict=True) for link in own):
        other, rows = claims.setdefault(id(link.labels), (file, link.rows))
        shared = np.intersect1d(rows[rows >= 0], link.rows)
        is_same = other is file or (other.source == file.source and Path(file.source).exists())
        if not is_same and 2 * len(shared) > min(len(file), len(other)):
            raise InputError(
                f"{other.source} and {file.source} name their samples alike, so both would get the same rows of "
                f"{link.labels.source}. Pass one --annotations for each --data."
            )


def _splits(file: Dataset, labels: Dataset, rows: Rows) -> Splits | None:
    if labels.splits is None:
        return file.splits
    ours, theirs = file.row_splits, np.where(rows >= 0, labels.splits[rows], UNMARKED)
    both = np.flatnonzero((ours != UNMARKED) & (theirs != UNMARKED))
    if len(odd := both[~agree(ours[both], theirs[both])]):
        raise InputError(
            f"{file.source} puts row {odd[0]} in the split {str(ours[odd[0]])!r}, but {labels.source} in "
            f"{str(theirs[odd[0]])!r}. Leave one of the two out with --role COLUMN=ignore."
        )
    is_ours_finer = len(set(ours[both].tolist())) > len(set(theirs[both].tolist()))
    return np.where((theirs == UNMARKED) | (is_ours_finer & (ours != UNMARKED)), ours, theirs)


def _rows_for(file: Dataset, labels: Dataset, rows: Rows) -> Annotations:
    """The labels of each of the file's samples or frames, all unknown where `rows` is -1."""
    annotations, is_paired = labels.annotations, rows >= 0
    assert annotations is not None
    if labels.is_per_frame:
        assert labels.lengths is not None
        if file.lengths is None or (labels.lengths[rows[is_paired]] != file.lengths[is_paired]).any():
            raise InputError(f"{labels.source} has labels for each frame, but {file.source} has other frames.")
    picked = labels.label_rows(rows[is_paired])
    if is_paired.all():
        return annotations[picked]
    places = np.full(len(file.label_rows(np.arange(len(file)))), len(annotations))
    places[file.label_rows(np.flatnonzero(is_paired))] = picked
    nothing = Annotations.of(csr_array((1, annotations.values.shape[1])), vocabulary=[])
    return Annotations.stack([annotations, nothing])[places]


def _overlaid(parts: Sequence[Annotations]) -> Annotations:
    """What any of several accounts of the same rows knows. Where they differ, the higher value stands."""
    combinations = np.unique([part.vocabulary_of for part in parts], axis=1)
    joined = np.any([part.vocabularies[own] for part, own in zip(parts, combinations, strict=True)], axis=0)
    blocks = zip(*(part.dense_blocks() for part in parts), strict=True)
    return Annotations.stack([Annotations.of_array(np.fmax.reduce(block), joined) for block in blocks])
