"""Does the graph help? The same training with and without it, over several seeds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges
from labelgraph.graph.npz import load
from labelgraph.progress import log
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.networks.factory import model_class
from labelgraph_models.training.evaluation import evaluate, measured, refuse_seen
from labelgraph_models.training.fitting import Config, train
from labelgraph_models.training.prediction import Scored
from labelgraph_models.training.settings import read_settings

CONTENDERS = ("frequency", "flat", "binn", "empty", "shuffled", "graph")
METRICS = ("map", "micro_ap", "gap", "hit_at_1", "accuracy_by_video", "mistake_severity")

# The flat, fully connected and structured forms of each family of networks.
_FAMILIES = (("logistic", "binn", "sinn"), ("lstm", "bilstm", "silstm"), ("tdn", "binn", "tdn-sinn"))


def compare(
    graph: LabelGraph | PathLike,
    data: Any,
    test: Any = None,
    *,
    val: Any = None,
    seeds: int = 3,
    contenders: Sequence[str] = CONTENDERS,
    config: Config = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train each contender with the same budget and tuning, and score it on `test`.

    The result has each contender's `mean` and `spread` (standard deviation over seeds) of each metric, each
    label's AP, and a `verdict`. Without `test`, the rows that `data` marks as test are used. The other arguments
    are those of `train`.
    """
    graph = graph if isinstance(graph, LabelGraph) else load(graph)
    if seeds < 1 or set(contenders) - set(CONTENDERS):
        raise InputError(f"compare takes one seed or more, and contenders among: {some(CONTENDERS, 6)}.")
    reading = {name: settings.pop(name, None) for name in ("annotations", "fps")}
    samples = open_samples(data, graph, **reading).for_training(settings.pop("split", None))[0]
    if test is None and not samples.has_splits:
        raise InputError(f"{samples.source} marks no test rows. Pass the test data with --test.")
    held_out = open_samples(data if test is None else test, graph, layout=samples.layout, **reading).for_scoring()
    refuse_seen(graph, held_out)
    stated = read_settings(config, **settings)
    wanted = (stated.model or ("silstm" if samples.is_sequence else "sinn")).lower()
    model_class(wanted)  # refuses an unknown name
    family = next(family for family in _FAMILIES if wanted in family)
    closes = samples.files[0].is_hierarchical if stated.close_labels is None else stated.close_labels
    observed = [list(graph.layers)[graph.layer_number(layer)] for layer in stated.observe]

    def run(contender: str, seed: int) -> dict[str, Any]:
        if contender == "frequency":
            return measured(graph, held_out, _frequencies(graph, samples, held_out, closes), closes, observed)
        log.info(f"Training {contender}, seed {seed}.")
        edges = {"empty": Edges(), "shuffled": shuffled_edges(graph, seed)}.get(contender, graph.edges)
        name = family[{"flat": 0, "binn": 1}.get(contender, 2)]
        pool = stated.pool or ("tdn" if "tdn" in family else None)
        model = train(
            graph.replace(edges=edges), samples, val, config=stated, model=name, seed=seed, pool=pool, **reading
        )
        uses_edges = model.settings.get("use_edges", True) or bool(model.refiner and model.refiner.edges)
        used = {"used_edges": uses_edges} if contender in ("graph", "shuffled") else {}
        return evaluate(model, held_out, observe=observed, allow_seen=True) | used

    results = {
        contender: _summary([run(contender, stated.seed + n) for n in range(1 if contender == "frequency" else seeds)])
        for contender in CONTENDERS
        if contender in contenders
    }
    return {
        "seeds": seeds,
        "models": dict(zip(("flat", "binn", "graph"), family, strict=True)),
        "results": results,
        "verdict": verdict(results, seeds),
    }


def shuffled_edges(graph: LabelGraph, seed: int) -> Edges:
    """The same pattern of edges, between nodes dealt at random within each layer."""
    rng = np.random.default_rng(seed)
    return graph.edges.renumbered(np.lexsort((rng.random(len(graph.names)), graph.layer_of)))


def verdict(results: Mapping[str, Any], seeds: int) -> str:
    """A difference counts if it is over twice its standard error, and a tenth of a point."""
    if not {"flat", "graph"} <= results.keys() or seeds < 2:
        return "A verdict needs flat and graph, and two seeds or more."

    def gain(over: str, metric: str) -> float:
        ours, theirs = results["graph"][metric], results[over][metric]
        difference, error = (ours["mean"] - theirs["mean"], np.hypot(ours["spread"], theirs["spread"]) / np.sqrt(seeds))
        return difference if abs(difference) > max(2 * error, 0.001) else 0.0

    gains = {metric: gain("flat", metric) for metric in ("map", "gap")}
    told = " and ".join(
        f"{100 * value:+.1f} points of {'mAP' if metric == 'map' else 'gAP'}"
        for metric, value in gains.items()
        if value
    )
    if not any(results["graph"]["used_edges"]):
        return "The graph does not help: its edges gained nothing on the validation rows, and stayed off."
    if not told:
        return "The graph makes no clear difference: it is within the seeds' spread of flat."
    if min(gains.values()) < 0:
        return f"The graph {'hurts' if max(gains.values()) <= 0 else 'has mixed effects'}: {told} against flat."
    if "shuffled" in results and not any(gain("shuffled", metric) > 0 for metric in gains):
        return f"The model gains {told} over flat, but a shuffled graph does as well: the edges are not the cause."
    return f"The graph helps: {told} over flat{', and it beats a shuffled graph' * ('shuffled' in results)}."


def _frequencies(graph: LabelGraph, samples: Samples, test: Samples, close_labels: bool) -> Iterator[Scored]:
    shares = samples.present_nodes(graph, close_labels).mean(axis=0).astype(np.float32)
    for places in test.batches(len(shares)):
        lengths = test.lengths[places] if test.is_per_frame else None
        yield Scored(places, np.tile(shares, (len(places) if lengths is None else lengths.sum(), 1)), lengths, None)


def summarised(values: Sequence[float]) -> dict[str, Any]:
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return {"mean": float(np.mean(values)), "spread": spread, "values": list(values)}


def _summary(runs: list[dict[str, Any]]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for metric in METRICS:
        if values := [run[metric] for run in runs if run.get(metric) is not None]:
            summary[metric] = summarised(values)
    if "used_edges" in runs[0]:
        summary["used_edges"] = [run["used_edges"] for run in runs]
    scored = [label for label, entry in runs[0]["per_label"].items() if entry["positives"]]
    return summary | {
        "per_label": {label: float(np.mean([run["per_label"][label]["ap"] for run in runs])) for label in scored}
    }
