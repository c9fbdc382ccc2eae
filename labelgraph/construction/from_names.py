"""A graph from a bare list of names."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from labelgraph.collector import collector_paused
from labelgraph.construction.growth import with_labels
from labelgraph.construction.layering import Layering
from labelgraph.construction.meanings.scoring import OwnScores, Scorer
from labelgraph.construction.provenance import recorded
from labelgraph.construction.senses import choose_senses
from labelgraph.construction.senses.table import Overrides
from labelgraph.construction.signs.exclusion import declare_exclusive
from labelgraph.construction.signs.positive import related_edges
from labelgraph.construction.vectors import with_vectors
from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges
from labelgraph.graph.npz import load
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.taxonomies.labels import Labels, Vocabulary, read_labels
from labelgraph.wordnet.database import open_wordnet

MAX_LEVELS = 10
MAX_NAMES = 250_000


@collector_paused()
def build(
    labels: Labels | LabelGraph,
    threshold: float | None = None,
    *,
    measure: str | OwnScores | None = None,
    senses: Overrides | None = None,
    pos: str | None = None,
    about: str | None = None,
    levels: int = 1,
    max_concepts: int | None = None,
    literal: bool = False,
    exclusive: bool = False,
    extend: LabelGraph | PathLike | None = None,
    column: str | None = None,
    vectors: Any = None,
    ic: PathLike | None = None,
    wordnet: PathLike | None = None,
    options: ReadOptions | Mapping[str, Any] | None = None,
) -> LabelGraph:
    """Choose senses, group the labels under WordNet concepts, and derive the signed edges.

    Args:
        labels: Names or a label file; or a graph, whose top layer then gets concepts above it.
        threshold: The least score of a positive edge. Default: the measure's usual one, 0.5 for `gloss`.
        measure: A name as in `relatedness`, a labels × labels matrix, or a function from two lists of
            names to their matrix.
        senses, pos, about: As in `choose_senses`.
        levels: How many concept layers to add.
        max_concepts: The most concepts in a layer. The default grows with the list.
        literal: The paper's rule: every synset over the threshold, best first, up to `max_concepts`.
        exclusive: Each sample has exactly one label.
        extend: A graph to add the labels to. It keeps its order, senses, concepts and edges.
        column: The label file's column of names, where that is ambiguous.
        vectors, ic, wordnet: As in `relatedness`.
        options: Overrides for how the label file is read: `format`, `roles` and `header`.

    >>> graph = build(["oak", "maple", "shark", "trout"])
    >>> graph.layers["concepts"]
    ('fish', 'tree')
    """
    old = extend if extend is None or isinstance(extend, LabelGraph) else load(extend)
    if old is not None:  # new labels are placed as the old ones were
        settings = old.provenance.get("recipe", {})
        threshold = settings.get("threshold") if threshold is None and measure is None else threshold
        measure = settings.get("measure") if measure is None and vectors is None else measure
        about = settings.get("about") if about is None else about
    if not 0 <= levels <= MAX_LEVELS or (max_concepts is not None and max_concepts < 1):
        raise InputError(f"levels is 0 to {MAX_LEVELS}, and max_concepts is 1 or more.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"The threshold must be a number, not {threshold}.")

    graph, base, fresh = _start(labels if isinstance(labels, LabelGraph) else read_labels(labels, column, options), old)
    if len(graph.layers[base]) > MAX_NAMES:
        raise InputError(f"WordNet graphs take up to {MAX_NAMES:,} names, not {len(graph.layers[base]):,}.")
    database = open_wordnet(wordnet)
    scorer = Scorer(database, measure, vectors, ic)
    scorer.check_label_count(len(graph.labels))
    span = graph.span(base)
    vocabulary = Vocabulary(graph.names[span], graph.ids[span])
    chosen = choose_senses(vocabulary, senses=senses, pos=pos, about=about, wordnet=database)
    graph = graph.replace(senses=dict(enumerate(scorer.placed(chosen), span.start)) | graph.senses)

    threshold = scorer.usual_threshold if threshold is None else threshold
    graph = Layering(scorer, threshold, levels, max_concepts, literal).apply(graph, base, fresh)
    if exclusive or (old is not None and old.is_single_label):
        graph = declare_exclusive(graph)
    graph = with_vectors(graph, wordnet=database)
    recipe = {
        "labels": labels,
        "threshold": threshold,
        "measure": measure,
        "senses": senses,
        "pos": pos,
        "about": about,
    }
    recipe |= {"max_concepts": max_concepts, "literal": literal, "exclusive": exclusive, "extend": extend}
    recipe |= {"levels": levels, "column": column, "vectors": vectors, "ic": ic} | ReadOptions.of(options).given()
    return recorded(graph, recipe, wordnet={"version": database.version, "checksum": database.checksum})


def add_label_layer(
    graph: LabelGraph,
    layer: str,
    labels: Labels,
    on_top: bool = False,
    threshold: float | None = None,
    wordnet: PathLike | None = None,
    senses: Overrides | None = None,
    **scoring: Any,
) -> LabelGraph:
    """One more vocabulary as the top or bottom layer, tied to its neighbour by relatedness."""
    if layer in graph.layers:
        raise InputError(f"The graph already has a layer {layer!r}.")
    database, vocabulary = open_wordnet(wordnet), read_labels(labels)
    scorer = Scorer(database, **{"measure": None} | scoring)
    threshold = scorer.usual_threshold if threshold is None else threshold
    neighbour = list(graph.layers)[0 if on_top else -1]
    graph = with_labels(graph, layer, vocabulary, choose_senses(vocabulary, senses=senses, wordnet=database), on_top)
    related = (related_edges(graph, layer, other, scorer, threshold) for other in (layer, neighbour))
    return with_vectors(graph.replace(edges=Edges.join(graph.edges, *related)), wordnet=database)


def _start(labels: Labels | LabelGraph, old: LabelGraph | None) -> tuple[LabelGraph, str, range | None]:
    """The graph before concepts, the layer to group, and the new places in it (None for all)."""
    if isinstance(labels, LabelGraph):
        return labels, next(iter(labels.layers)), None
    vocabulary = read_labels(labels)
    if old is None:
        return LabelGraph({"labels": vocabulary.names}, ids=vocabulary.ids), "labels", None
    if list(old.layers)[-1] != "labels" or not old.senses:
        raise InputError("Only a graph built from a label list can be extended. Build this one again instead.")
    known, rows = Counter(old.labels), []
    for row, name in enumerate(vocabulary.names):
        known[name] -= 1
        rows += [row] * (known[name] < 0)
    # A second list's line numbers would clash with the first's.
    taken = set(old.label_ids)
    ids = tuple(None if vocabulary.ids[row] in taken else vocabulary.ids[row] for row in rows)
    graph = with_labels(old, "labels", Vocabulary(tuple(vocabulary.names[row] for row in rows), ids))
    return graph, "labels", range(len(old.layers["labels"]), len(graph.layers["labels"]))
