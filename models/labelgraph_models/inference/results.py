"""Predictions as files: all scores, the top few by name, timed segments, or TDN's scenes."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.files import spreadsheet_text, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.readers.samples.storage import MappedArray, spooled
from labelgraph_models.data.samples import Samples
from labelgraph_models.inference.prediction import Scored

Row = list[Any]


def write_scores(path: Path, parts: Iterable[Scored], graph: LabelGraph, samples: Samples) -> None:
    """`scores` and `label_names`, with `sample_names`, and `offsets` if the rows are frames."""
    lengths: list[int] = []

    def blocks() -> Iterator[np.ndarray]:
        for part in parts:
            lengths.extend([] if part.lengths is None else part.lengths)
            yield part.scores.take(graph.label_nodes, axis=1)

    scores = spooled(blocks(), len(graph.labels))
    arrays: dict[str, Any] = {
        "scores": scores.whole if isinstance(scores, MappedArray) else scores,
        "label_names": graph.labels,
    }
    arrays |= {"sample_names": samples.names} | ({"offsets": np.cumsum([0, *lengths])} if lengths else {})
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def score_rows(parts: Iterable[Scored], graph: LabelGraph, samples: Samples, top: int | None = None) -> Iterator[Row]:
    """A header, then a column for each label or, with `top`, a row for each of the best."""
    names = [graph.keys[node] for node in graph.label_nodes]
    for number, part in enumerate(parts):
        if number == 0:
            yield ["sample", *["frame"] * (part.lengths is not None), *(["rank", "label", "score"] if top else names)]
        for name, scores in _by_sample(part, graph, samples):
            for frame, row in enumerate(scores):
                place = [name, *[frame] * (part.lengths is not None)]
                if top:
                    best = np.argsort(-row, kind="stable")[:top]
                    yield from ([*place, rank, names[n], float(row[n])] for rank, n in enumerate(best, 1))
                else:
                    yield [*place, *row.tolist()]


def segment_rows(
    parts: Iterable[Scored], graph: LabelGraph, samples: Samples, fps: float, threshold: float
) -> Iterator[Row]:
    """A header, then each run of frames in which a label reaches the threshold; or, from TDN, each scene."""
    for number, part in enumerate(parts):
        if part.lengths is None and part.segments is None:
            raise InputError("Segments come from a per-frame model on sequences, or from TDN.")
        if number == 0:
            yield ["video", "start", "end", *([] if part.segments else ["label", "score"])]
        for place, (name, scores) in enumerate(_by_sample(part, graph, samples)):
            if part.segments:
                yield from ([name, start / fps, end / fps] for start, end in part.segments[place])
                continue
            columns, changes = np.nonzero(np.diff((scores >= threshold).T, prepend=False, append=False))
            for start, end, column in sorted(
                zip(changes[::2].tolist(), changes[1::2].tolist(), columns[::2], strict=True)
            ):
                yield [
                    name,
                    start / fps,
                    end / fps,
                    graph.keys[graph.label_nodes[column]],
                    float(scores[start:end, column].mean()),
                ]


def write_rows(file: IO[str], rows: Iterable[Row], separator: str = ",") -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    for row in rows:
        writer.writerow(
            spreadsheet_text(c) if isinstance(c, str) else f"{c:.7g}" if isinstance(c, float) else c for c in row
        )


def write_table(path: Path, rows: Iterable[Row]) -> None:
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, rows, "\t" if path.suffix.lower() == ".tsv" else ",")


def _by_sample(part: Scored, graph: LabelGraph, samples: Samples) -> Iterator[tuple[str, np.ndarray]]:
    ends = np.arange(1, len(part.places)) if part.lengths is None else np.cumsum(part.lengths)[:-1]
    names = (samples.names[place] for place in part.places)
    return zip(names, np.split(part.scores.take(graph.label_nodes, axis=1), ends), strict=True)
