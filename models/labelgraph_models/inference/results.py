"""Predictions as files: all scores, the best few by name, answers, timed segments, or TDN's scenes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from labelgraph.errors import InputError
from labelgraph.files import written_whole
from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph.readers.samples.storage import MappedArray, spooled
from labelgraph.reasoning.decider import Decider
from labelgraph.views import answers
from labelgraph_models.data.samples import Rows, Samples
from labelgraph_models.inference.prediction import Scored

Row = list[Any]

USUAL_THRESHOLD = 0.5


def write_scores(path: Path, parts: Iterable[Scored], graph: LabelGraph, samples: Samples, all_nodes: bool) -> None:
    """`scores`; `label_names` or `node_names`; `sample_names`; and `offsets` if the rows are frames."""
    nodes, lengths = _columns(graph, all_nodes), list[int]()

    def blocks() -> Iterator[np.ndarray]:
        for part in parts:
            lengths.extend([] if part.lengths is None else part.lengths)
            yield part.scores.take(nodes, axis=1)

    scores = spooled(blocks(), len(nodes))
    arrays: dict[str, Any] = {"scores": scores.whole if isinstance(scores, MappedArray) else scores}
    arrays |= {"node_names": graph.keys} if all_nodes else {"label_names": graph.labels}
    arrays["sample_names"] = samples.names
    if lengths:
        arrays["offsets"] = np.cumsum([0, *lengths])
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def score_rows(parts: Iterable[Scored], graph: LabelGraph, samples: Samples, all_nodes: bool) -> Iterator[Row]:
    """A header, then a row for each sample or frame, with a column for each label or node."""
    nodes = _columns(graph, all_nodes)
    for number, part in enumerate(parts):
        if number == 0:
            yield [*_place_titles(part), *(graph.keys[node] for node in nodes)]
        for place, scores in zip(_places(part, samples), part.scores.take(nodes, axis=1), strict=True):
            yield [*place, *scores.tolist()]


def best_rows(
    parts: Iterable[Scored],
    graph: LabelGraph,
    samples: Samples,
    all_nodes: bool,
    top: int | None,
    threshold: float | None,
) -> Iterator[Row]:
    """A header, then a row for each label or node that is among the `top` and reaches the `threshold`."""
    nodes = _columns(graph, all_nodes)
    for number, part in enumerate(parts):
        if number == 0:
            yield [*_place_titles(part), "rank", "node" if all_nodes else "label", "score"]
        for place, scores in zip(_places(part, samples), part.scores.take(nodes, axis=1), strict=True):
            least = np.partition(scores, -top)[-top] if top and top < len(scores) else 0
            passing = np.flatnonzero(scores >= max(least, threshold or 0))
            best = passing[np.argsort(-scores[passing], kind="stable")[:top]]
            for rank, column in enumerate(best, 1):
                yield [*place, rank, graph.keys[nodes[column]], float(scores[column])]


def answer_rows(parts: Iterable[Scored], decider: Decider, samples: Samples) -> Iterator[Row]:
    """A header, then a row for each answer."""
    graph, given = decider.graph, []
    for number, part in enumerate(parts):
        given.append(decider.predict_chances(part.scores.take(graph.label_nodes, axis=1)))
        header, *rows = answers.answer_rows(given[-1], graph, _places(part, samples), _place_titles(part))
        yield from [header, *rows] if number == 0 else rows
    log.info(answers.answers_summary(csr_array(vstack(given)), graph))


def segment_rows(
    parts: Iterable[Scored], graph: LabelGraph, samples: Samples, fps: float, threshold: float | None
) -> Iterator[Row]:
    """A header, then each run of frames in which a label reaches the threshold; or, from TDN, each scene."""
    for number, part in enumerate(parts):
        if part.lengths is None and part.segments is None:
            raise InputError("Segments come from a per-frame model on sequences, or from TDN.")
        if part.segments and threshold is not None:
            raise InputError("TDN's scenes have no scores, so --threshold has no use. Leave it out.")
        if number == 0:
            yield ["video", "start", "end", *([] if part.segments else ["label", "score"])]
        names = [samples.names[place] for place in part.places]
        if part.segments:
            for name, scenes in zip(names, part.segments, strict=True):
                yield from ([name, start / fps, end / fps] for start, end in scenes)
        elif part.lengths is not None:
            videos = np.split(part.scores.take(graph.label_nodes, axis=1), np.cumsum(part.lengths)[:-1])
            for name, scores in zip(names, videos, strict=True):
                for start, end, label in _runs(scores >= (USUAL_THRESHOLD if threshold is None else threshold)):
                    score = float(scores[start:end, label].mean())
                    yield [name, start / fps, end / fps, graph.keys[graph.label_nodes[label]], score]


def _runs(is_detected: np.ndarray) -> list[tuple[int, int, int]]:
    """The start, end and label of each run of detections, in order of time."""
    labels, changes = np.nonzero(np.diff(is_detected.T, prepend=False, append=False))
    return sorted(zip(changes[::2].tolist(), changes[1::2].tolist(), labels[::2].tolist(), strict=True))


def _columns(graph: LabelGraph, all_nodes: bool) -> Rows:
    return np.arange(len(graph.names)) if all_nodes else graph.label_nodes


def _place_titles(part: Scored) -> list[str]:
    return ["sample"] if part.lengths is None else ["sample", "frame"]


def _places(part: Scored, samples: Samples) -> list[Row]:
    """The cells that name each of the batch's rows."""
    names = [samples.names[place] for place in part.places]
    if part.lengths is None:
        return [[name] for name in names]
    return [[name, frame] for name, length in zip(names, part.lengths, strict=True) for frame in range(length)]
