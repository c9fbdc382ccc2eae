"""Edges learned from annotations.

A pair gets an edge if its odds ratio is far from 1 and an exact test, corrected for the number of pairs, rejects
independence. A pair is counted over the rows in which both nodes are known. Frames are
never counted as independent samples: see `_video_evidence`.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import bdtr, bdtrc, pdtr, pdtrc

from labelgraph.blocks import blocks, in_threads
from labelgraph.construction.provenance import recorded
from labelgraph.construction.tallies import Pairs, Tallies
from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.edges import DECLARED, Edges, Reason, best_of_each
from labelgraph.graph.structure import mask
from labelgraph.progress import log, track
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.samples.annotated import Options, read_several, several
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.splits import training_rows
from labelgraph.readers.samples.seen_rows import record_of_rows
from labelgraph.reasoning.implied import implied

POSITIVE_ODDS, NEGATIVE_ODDS = 2.0, 0.25
NEGATIVE_ODDS_IN_VIDEOS = 0.1
"""Shares of frames swing widely between videos, so there a negative pair must meet more rarely still."""
LEAST_SUPPORT = 3
"""A positive pair shares this many samples or videos; a negative one would by chance."""

_PER_NODE = 10
_BLOCK_CELLS = 1 << 21


def learn_edges(
    graph: LabelGraph,
    annotations: Any,
    *,
    per_node: int = _PER_NODE,
    false_discovery_rate: float | None = None,
    close_labels: bool = False,
    split: str | None = None,
    options: Options = None,
) -> LabelGraph:
    """A new graph with co-occurrence edges. They overrule guessed edges, never declared ones.

    Args:
        annotations: Samples × `graph.labels`, dense or sparse; class numbers; each sample's labels; or the path of
            annotations or a data file; or a list of paths. Where a file marks splits, only training rows count.
        per_node: Each node keeps this many of its strongest pairs of either sign.
        false_discovery_rate: The expected share of edges that are chance. Default: 0.02, or 0.05 for videos.
        close_labels: A label turns on the labels above it too.
        split: The split to learn from, if not the usual one.
        options: How to read the files: `format`, `roles`, `unknown`, `absent`, `header` and `numbering`.
    """
    if per_node < 1 or not (false_discovery_rate is None or 0 < false_discovery_rate < 1):
        raise InputError("per_node is 1 or more, and false_discovery_rate lies between 0 and 1.")
    sources = several(annotations)
    files = read_several(sources, graph, options)
    chosen = [(file, rows) for file, rows in zip(files, _training_rows(files, split), strict=True) if len(rows)]
    stated = Annotations.stack([file.annotations[file.label_rows(rows)] for file, rows in chosen if file.annotations])
    lengths = np.concatenate([_frames_of(file)[rows] for file, rows in chosen])
    targets = implied(graph, stated, close_labels=close_labels or any(file.is_hierarchical for file in files))
    found = _significant(graph, Tallies(targets), lengths, per_node, false_discovery_rate)

    old = graph.edges
    agrees = np.isin(old.pair_codes * old.sign, found.pair_codes * found.sign)
    stays = agrees | np.isin(old.reason, DECLARED) | ~np.isin(old.pair_codes, found.pair_codes)
    edges = Edges.join(old[stays], found)
    log.info(f"Learned {len(edges) - stays.sum():,} edges, of which {(~stays).sum():,} overrule a guess.")
    is_files = isinstance(sources[0], str | os.PathLike)
    settings = {"annotations": annotations if is_files else None, "split": split, **ReadOptions.of(options).given()}
    settings |= {"per_node": per_node, "false_discovery_rate": false_discovery_rate, "close_labels": close_labels}
    records = [record_of_rows(graph, file, rows) for file, rows in chosen]
    history = [*graph.provenance.get("learned_from", []), *records]
    return recorded(graph.replace(edges=edges), settings, learned_from=history)


def relearned_edges(graph: LabelGraph, targets: Annotations, lengths: np.ndarray | None = None) -> LabelGraph:
    """The graph with its co-occurrence edges learned from these implied targets alone. `lengths` are of videos."""
    recipe, others = graph.provenance.get("recipe", {}), graph.edges[graph.edges.reason != Reason.CO_OCCURRENCE]
    lengths = np.ones(len(targets), int) if lengths is None else lengths
    per_node, rate = recipe.get("per_node", _PER_NODE), recipe.get("false_discovery_rate")
    bare = graph.replace(edges=others)
    return bare.replace(edges=Edges.join(others, _significant(bare, Tallies(targets), lengths, per_node, rate)))


def _training_rows(files: Sequence[Dataset], split: str | None) -> list[NDArray[np.int64]]:
    splits = np.concatenate([file.row_splits for file in files])
    trains, _ = training_rows(splits, some(file.source for file in files), split)
    return [np.flatnonzero(own) for own in np.split(trains, np.cumsum([len(file) for file in files[:-1]], dtype=int))]


def _frames_of(file: Dataset) -> NDArray[np.int64]:
    """The rows of labels that each sample has."""
    return file.lengths if file.is_per_frame and file.lengths is not None else np.ones(len(file), np.int64)


def _significant(graph: LabelGraph, tallies: Tallies, lengths: np.ndarray, per_node: int, rate: float | None) -> Edges:
    has_videos = (lengths > 1).any()
    rate = rate or (0.05 if has_videos else 0.02)
    # Frames are a poor guide to what the videos will support, so more pairs are tested.
    limits = (NEGATIVE_ODDS_IN_VIDEOS, 10 * per_node) if has_videos else (NEGATIVE_ODDS, 3 * per_node)
    pairs = _candidates(graph, tallies, *limits)
    sign = np.where(pairs.phi > 0, 1, -1)
    p_values = _tail(pairs, sign)
    if has_videos:
        by_video = _video_evidence(tallies.present, lengths, pairs, sign)
        # The test on videos takes unknown for absent, so where there is any, the frames must agree.
        p_values = by_video if tallies.is_complete else np.maximum(by_video, p_values)
    # Benjamini-Hochberg, over all pairs of nodes with support, in either direction.
    supported = int(np.count_nonzero(tallies.counts >= LEAST_SUPPORT))
    ordered = np.sort(p_values)
    passes = ordered <= rate * np.arange(1, len(ordered) + 1) / max(supported * (supported - 1), 1)
    edges = Edges(pairs.first, pairs.second, sign, abs(pairs.phi).round(4), Reason.CO_OCCURRENCE)
    edges = edges[p_values <= ordered[passes].max(initial=-1)]
    ends = np.r_[edges.source, edges.target] * np.tile(edges.sign, 2) - np.tile(edges.sign < 0, 2)
    kept = np.isin(np.arange(len(edges)), best_of_each(ends, np.tile(edges.score, 2), per_node) % max(len(edges), 1))
    return edges[kept | np.isin(edges.pair_codes, graph.edges.pair_codes)]


def _candidates(graph: LabelGraph, tallies: Tallies, negative_odds: float, most: int) -> Pairs:
    """Each node's strongest pairs with enough support and effect, and those that could overrule a guess."""
    nodes = len(graph.names)
    members = csr_array(graph.turns_on(close_labels=True).T)
    # Nodes that share a label go together by construction, and declared pairs need no test.
    declared = graph.edges[np.isin(graph.edges.reason, DECLARED)]
    is_declared = mask(declared.source, declared.target, (nodes, nodes))
    is_declared, linked = is_declared + is_declared.T, graph.adjacency(1) + graph.adjacency(-1)
    nodes_of = csr_array(members.T)

    def strongest(block: slice) -> Pairs:
        pairs = tallies.supported_pairs(block, members[block] @ nodes_of + is_declared[block], LEAST_SUPPORT)
        agree, disagree = pairs.diagonal_products
        is_strong = (agree > POSITIVE_ODDS * disagree) | (agree < negative_odds * disagree)
        are_labels = graph.is_label[pairs.first] & graph.is_label[pairs.second]
        are_near = abs(graph.layer_of[pairs.first] - graph.layer_of[pairs.second]) <= 1
        pairs = pairs[is_strong & (are_labels | are_near)]
        if len(pairs.first):
            phi, kept = pairs.phi, linked[pairs.first, pairs.second]
            kept[best_of_each(2 * pairs.first + (phi > 0), abs(phi), most)] = True
            pairs = pairs[kept]
        return pairs

    parts = list(blocks(nodes, nodes, _BLOCK_CELLS))
    return Pairs.distinct(list(track(in_threads(strongest, parts), "Counting pairs", len(parts))))


def _tail(pairs: Pairs, sign: np.ndarray) -> np.ndarray:
    """The chance of meeting at least, or at most, so often. The binomial tail bounds Fisher's from above."""
    both = pairs.together.astype(np.int64)
    draws = np.minimum(pairs.with_first, pairs.with_second).astype(np.int64)
    share = np.maximum(pairs.with_first, pairs.with_second) / pairs.total
    at_least = np.where(both >= LEAST_SUPPORT, bdtrc(both - 1, draws, share), 1)
    return np.where(sign > 0, at_least, bdtr(both, draws, share))


def _video_evidence(frames: csr_array, lengths: np.ndarray, pairs: Pairs, sign: np.ndarray) -> np.ndarray:
    """The better of two tests: on whole videos, and on how often one label starts while the other holds."""
    from scipy.stats import hypergeom

    if not len(sign):
        return np.zeros(0)
    total = frames.shape[0]
    video_of = np.repeat(np.arange(len(lengths)), lengths)
    video = mask(video_of, np.arange(total), (len(lengths), total)).astype(np.float32)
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
