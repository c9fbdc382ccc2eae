"""Edges learned from annotations.

A pair gets an edge if its odds ratio is far from 1 and an exact test, corrected for the number of pairs, rejects
independence. Frames are never counted as independent samples: see `_video_evidence`.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import bdtr, bdtrc, pdtr, pdtrc

from labelgraph.construction.provenance import recorded
from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import DECLARED, Edges, Reason, best_of_each
from labelgraph.graph.structure import mask, ranges
from labelgraph.progress import log, track
from labelgraph.readers.samples.datasets import read_labelled
from labelgraph.readers.samples.intervals import Intervals
from labelgraph.readers.samples.matching import known_labels, matched
from labelgraph.readers.samples.seen_rows import witnesses

POSITIVE_ODDS, NEGATIVE_ODDS = 2.0, 0.25
NEGATIVE_ODDS_IN_VIDEOS = 0.1
"""Shares of frames swing widely between videos, so there a negative pair must meet more rarely still."""
LEAST_SUPPORT = 3
"""A positive pair shares this many samples or videos; a negative one would by chance."""

_FRAMES_A_SECOND = 10
_BLOCK_CELLS = 1 << 23


@dataclass
class _Pairs:
    first: NDArray[np.int64]
    second: NDArray[np.int64]
    together: NDArray[np.float64]


def learn_edges(
    graph: LabelGraph,
    annotations: Any,
    *,
    per_node: int = 10,
    false_discovery_rate: float | None = None,
    close_labels: bool = False,
    split: str | None = None,
) -> LabelGraph:
    """A new graph with co-occurrence edges. They overrule guessed edges, never declared ones.

    Args:
        annotations: Samples × `graph.labels`, dense or sparse; class numbers; each sample's labels; or the path of
            annotations or a data file; or a list of paths. Where a file marks splits, only training rows count.
        per_node: Each node keeps this many of its strongest pairs of either sign.
        false_discovery_rate: The expected share of edges that are chance. Default: 0.02, or 0.05 for videos.
        close_labels: A label turns on the labels above it too.
        split: The split to learn from, if not the usual one.
    """
    if per_node < 1 or not (false_discovery_rate is None or 0 < false_discovery_rate < 1):
        raise InputError("per_node is 1 or more, and false_discovery_rate lies between 0 and 1.")
    is_files = isinstance(annotations, list | tuple) and annotations and all(map(_is_file, annotations))
    parts = [_training_rows(graph, source, split) for source in (annotations if is_files else [annotations])]
    matrices, lengths, closed, records = zip(*parts, strict=True)
    present = csr_array(csr_array(vstack(matrices) >= 0.5) @ graph.turns_on(close_labels or any(closed)))
    found = _significant(graph, present.astype(np.float32), np.concatenate(lengths), per_node, false_discovery_rate)

    old = graph.edges
    agrees = np.isin(old.pair_codes * old.sign, found.pair_codes * found.sign)
    stays = agrees | np.isin(old.reason, DECLARED) | ~np.isin(old.pair_codes, found.pair_codes)
    edges = Edges.join(old[stays], found)
    log.info(f"Learned {len(edges) - stays.sum():,} edges, of which {(~stays).sum():,} overrule a guess.")
    settings = {"annotations": annotations if is_files or _is_file(annotations) else None, "split": split}
    settings |= {"per_node": per_node, "false_discovery_rate": false_discovery_rate, "close_labels": close_labels}
    history = [*graph.provenance.get("learned_from", []), *records]
    return recorded(graph.replace(edges=edges), settings, learned_from=history)


def _is_file(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and Path(source).exists())


def _training_rows(
    graph: LabelGraph, source: Any, split: str | None
) -> tuple[csr_array, np.ndarray, bool, dict[str, Any]]:
    """Targets, the rows in each video (1 for a sample), whether to close labels, and the record of them."""
    data = read_labelled(source, known_labels(graph), len(graph.labels), split)
    data = data.framed(_FRAMES_A_SECOND, split=split) if isinstance(data, Intervals) else data
    assert data.targets is not None
    rows = np.arange(len(data)) if data.is_test is None else np.flatnonzero(~data.is_test)
    if not len(rows):
        raise InputError(f"{data.source} has no training rows. To learn from another split, pass --split.")
    sizes = data.lengths if data.is_per_frame and data.lengths is not None else np.ones(len(data), int)
    targets = matched(data.targets, graph, data.source)[ranges((np.cumsum(sizes) - sizes)[rows], sizes[rows])]
    record = {"source": Path(data.source).name} | witnesses(data, rows, targets)
    return targets, sizes[rows], data.is_hierarchical, record


def _significant(
    graph: LabelGraph, present: csr_array, lengths: np.ndarray, per_node: int, rate: float | None
) -> Edges:
    total, counts = present.shape[0], present.sum(axis=0, dtype=np.float64)
    has_videos = (lengths > 1).any()
    rate = rate or (0.05 if has_videos else 0.02)
    # Frames are a poor guide to what the videos will support, so more pairs are tested.
    limits = (NEGATIVE_ODDS_IN_VIDEOS, 10 * per_node) if has_videos else (NEGATIVE_ODDS, 3 * per_node)
    pairs = _candidates(graph, present, counts, *limits)
    a, b = counts[pairs.first], counts[pairs.second]
    sign = np.where(pairs.together * total > a * b, 1, -1)
    if not has_videos:
        p_values = _tail(pairs.together, a, b, total, sign)
    else:
        p_values = _video_evidence(present, lengths, pairs, sign)
    # Benjamini-Hochberg, over all pairs of nodes with support, in either direction.
    supported = int(np.count_nonzero(counts >= LEAST_SUPPORT))
    ordered = np.sort(p_values)
    passes = ordered <= rate * np.arange(1, len(ordered) + 1) / max(supported * (supported - 1), 1)
    edges = Edges(
        pairs.first, pairs.second, sign, abs(_phi(pairs.together, a, b, total)).round(4), Reason.CO_OCCURRENCE
    )
    edges = edges[p_values <= ordered[passes].max(initial=-1)]
    ends = np.r_[edges.source, edges.target] * np.tile(edges.sign, 2) - np.tile(edges.sign < 0, 2)
    kept = np.isin(np.arange(len(edges)), best_of_each(ends, np.tile(edges.score, 2), per_node) % max(len(edges), 1))
    return edges[kept | np.isin(edges.pair_codes, graph.edges.pair_codes)]


def _candidates(graph: LabelGraph, present: csr_array, counts: np.ndarray, negative_odds: float, most: int) -> _Pairs:
    """Each node's strongest pairs with enough support and effect, and those that could overrule a guess."""
    total, nodes = present.shape
    by_node = csr_array(present.T)
    members = csr_array(graph.turns_on(close_labels=True).T)
    # Nodes that share a label go together by construction, and declared pairs are settled.
    declared = graph.edges[np.isin(graph.edges.reason, DECLARED)]
    settled = mask(declared.source, declared.target, (nodes, nodes))
    settled, linked = settled + settled.T, graph.adjacency(1) + graph.adjacency(-1)
    common_first = np.argsort(-counts, kind="stable")
    found, step = [], max(1, _BLOCK_CELLS // nodes)
    for start in track(range(0, nodes, step), "Counting pairs"):
        block = slice(start, min(start + step, nodes))
        together = (by_node[block] @ present).toarray()
        together[(members[block] @ members.T + settled[block]).nonzero()] = np.nan
        row, column = np.nonzero(together >= LEAST_SUPPORT)
        # Only nodes common enough to meet by chance can be shown to avoid each other.
        partners = np.searchsorted(-counts[common_first], -LEAST_SUPPORT * total / counts[block].clip(1e-9), "right")
        rare_row, rare_column = (
            np.repeat(np.arange(len(partners)), partners),
            common_first[ranges(0 * partners, partners)],
        )
        seldom = together[rare_row, rare_column] < LEAST_SUPPORT
        row, column = np.r_[row, rare_row[seldom]], np.r_[column, rare_column[seldom]]
        both, a, b, row = (together[row, column].astype(float), counts[row + start], counts[column], row + start)
        agree, disagree = both * (total - a - b + both), (a - both) * (b - both)
        strong = (agree > POSITIVE_ODDS * disagree) | (agree < negative_odds * disagree)
        strong &= (graph.is_label[row] & graph.is_label[column]) | (
            abs(graph.layer_of[row] - graph.layer_of[column]) <= 1
        )
        row, column, both = row[strong], column[strong], both[strong]
        if len(row):
            phi = _phi(both, a[strong], b[strong], total)
            kept = linked[row, column]
            kept[best_of_each(2 * row + (phi > 0), abs(phi), most)] = True
            found.append(np.stack([np.minimum(row, column), np.maximum(row, column), both])[:, kept])
    first, second, both = np.hstack([np.zeros((3, 0)), *found])
    once = np.unique(first * nodes + second, return_index=True)[1]
    return _Pairs(first[once].astype(np.int64), second[once].astype(np.int64), both[once])


def _phi(both: np.ndarray, a: np.ndarray, b: np.ndarray, total: int) -> np.ndarray:
    """The correlation between two yes-or-no variables."""
    return (both * total - a * b) / np.sqrt(a * b * (total - a) * (total - b))


def _tail(both: np.ndarray, a: np.ndarray, b: np.ndarray, total: int, sign: np.ndarray) -> np.ndarray:
    """The chance of meeting at least, or at most, so often. The binomial tail bounds Fisher's from above."""
    both, draws, share = both.astype(np.int64), np.minimum(a, b).astype(np.int64), np.maximum(a, b) / total
    return np.where(
        sign > 0, np.where(both >= LEAST_SUPPORT, bdtrc(both - 1, draws, share), 1), bdtr(both, draws, share)
    )


def _video_evidence(frames: csr_array, lengths: np.ndarray, pairs: _Pairs, sign: np.ndarray) -> np.ndarray:
    """The better of two tests: on whole videos, and on how often one label starts while the other holds."""
    from scipy.stats import hypergeom

    if not len(sign):
        return np.zeros(0)
    total = frames.shape[0]
    video = mask(np.repeat(np.arange(len(lengths)), lengths), np.arange(total), (len(lengths), total)).astype(
        np.float32
    )
    later = np.setdiff1d(np.arange(total), np.cumsum(lengths) - lengths)
    onsets = csr_array(frames > mask(later, later - 1, (total, total)) @ frames).astype(np.float32)
    durations = video @ frames

    def paired(left: csr_array, right: csr_array) -> np.ndarray:
        product = csr_array(left.T @ right)
        return product[pairs.first, pairs.second] + product[pairs.second, pairs.first]

    occurs = durations.sign()
    videos, shared = occurs.sum(axis=0), paired(occurs, occurs) / 2
    # Videos are few, so Fisher's own test is cheap, and its greater power matters.
    fisher = hypergeom(len(lengths), videos[pairs.first].astype(int), videos[pairs.second].astype(int))
    across = np.where(sign > 0, np.where(shared >= LEAST_SUPPORT, fisher.sf(shared - 1), 1), fisher.cdf(shared))
    # Two labels that start on one frame are one event, not two.
    met = paired(onsets, frames) - paired(onsets, onsets) / 2
    expected = paired(video @ onsets, csr_array(durations / lengths[:, None]))
    expected -= paired(video @ onsets, csr_array(video @ onsets / lengths[:, None])) / 2
    within = np.where(sign > 0, pdtrc((met - 1).clip(0), expected), pdtr(met, expected))
    return 2 * np.minimum(across, np.where(shared >= LEAST_SUPPORT, within, 1))
