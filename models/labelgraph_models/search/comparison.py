"""Does the graph help? The same training with and without it, over several seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import load
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.inference.evaluation import measured, refuse_seen, scored_labels, spoken_of, with_implied
from labelgraph_models.inference.inputs import take_reading
from labelgraph_models.inference.prediction import Scored, scored
from labelgraph_models.networks.catalogue import model_class, model_name
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.observation import all_nodes_called
from labelgraph_models.search.candidates import default_model
from labelgraph_models.search.simulation import coarsened, fine_samples, shuffled
from labelgraph_models.search.train import train
from labelgraph_models.search.verdict import verdict
from labelgraph_models.training.defaults import for_data
from labelgraph_models.training.objective import Loss
from labelgraph_models.training.settings import Config, Settings, read_settings
from labelgraph_models.training.splitting import open_beside
from labelgraph_models.training.supervision import Supervision

CONTENDERS = ("frequency", "fine-only", "flat", "self-trained", "binn", "shuffled", "graph", "all-fine")
METRICS = (
    "accuracy", "map", "micro_ap", "gap", "hit_at_1", "accuracy_by_video", "edit_score", "segmental_f1_at_10",
    "segmental_f1_at_25", "segmental_f1_at_50", "mistake_severity", "new_accuracy", "new_map",
)  # fmt: skip


def compare(
    graph: LabelGraph | PathLike,
    data: Any,
    test: Any = None,
    *,
    val: Any = None,
    seeds: int = 3,
    contenders: Sequence[str] | None = None,
    coarse: str | int | None = None,
    fine: float | None = None,
    loss: Loss | None = None,
    config: Config = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train each contender with the same budget and tuning, and score it on `test`.

    The result has each contender's `mean` and `spread` (standard deviation over seeds) of each metric, each
    label's AP, and a `verdict`.

    Args:
        test: Default: the rows that `data` marks as test.
        contenders: Some of `CONTENDERS`. Default: all that suit the annotations.
        coarse: A layer. The training rows lose their labels, and say only which of its nodes hold.
        fine: With `coarse`, the share of rows that keep their labels (0.1), or from 1 on the rows of each label.
        The others: as in `train`.
    """
    graph = graph if isinstance(graph, LabelGraph) else load(graph)
    if seeds < 1 or set(contenders or ()) - set(CONTENDERS):
        raise InputError(f"compare takes one seed or more, and contenders among: {some(CONTENDERS, 10)}.")
    if fine is not None and coarse is None:
        raise InputError("fine needs coarse, the layer that the other rows name.")
    split, reading = settings.pop("split", None), take_reading(settings)
    reading["options"] = ReadOptions.of(reading["options"])
    everything = open_samples(data, graph, **reading)
    if test is None and not everything.has_splits:
        raise InputError(f"{everything.source} marks no test rows. Pass the test data with --test.")
    samples, validation = everything.for_training(split)
    if val is not None:
        validation = open_beside(val, samples, graph, reading).for_validation()
    held_out = (everything if test is None else open_beside(test, samples, graph, reading)).for_scoring()
    if validation is not None and held_out.files is validation.files and np.isin(held_out.rows, validation.rows).any():
        validation = None  # the data marks no test rows, so its validation rows stand in for them
    refuse_seen(graph, held_out)
    stated = for_data(read_settings(config, **settings), samples, graph)
    trial = _Comparison(graph, samples, validation, held_out, stated, loss, coarse, 0.1 if fine is None else fine)
    suitable = trial.suitable_contenders()
    if unsuitable := set(contenders or ()) - set(suitable):
        raise InputError(
            f"These annotations leave no use for {some(sorted(unsuitable))}. Choose among: {some(suitable, 10)}."
        )
    results = {
        name: _summary([trial.result(name, stated.seed + n) for n in range(1 if name == "frequency" else seeds)])
        for name in suitable
        if contenders is None or name in contenders
    }
    return {"seeds": seeds, "results": results, "verdict": verdict(results, seeds)}


@dataclass
class _Comparison:
    graph: LabelGraph
    samples: Samples
    validation: Samples | None
    test: Samples
    settings: Settings
    loss: Loss | None
    coarse: str | int | None
    fine: float

    def __post_init__(self) -> None:
        graph, settings = self.graph, self.settings
        self._observed = all_nodes_called(graph, settings.observe or ())
        self._nodes = spoken_of(graph, self.test, scored_labels(graph, self._observed))
        self._rows = Supervision.of(graph, self.samples, settings)
        self._new = self._nodes[self._rows.counts[self._nodes] == 0]
        reading = {"close_labels": bool(settings.close_labels), "coarse_labels": bool(settings.coarse_labels)}
        self.test = with_implied(self.test, graph, **reading)
        if settings.close_labels:  # by the true graph, once, so that a shuffled one can't spoil the targets
            self.samples = with_implied(self.samples, graph, close_labels=True)
            self.validation = self.validation and with_implied(self.validation, graph, close_labels=True)
            self.settings = settings.updated({"close_labels": False})

    def suitable_contenders(self) -> list[str]:
        is_coarse = self.coarse is not None or self._rows.coarse_shares.any()
        known = self.samples.annotations().known_counts()[self.graph.label_nodes]
        has_unknown = is_coarse or (known[known > 0] < len(self.samples.target_rows())).any()
        applies = {"fine-only": is_coarse, "self-trained": has_unknown, "all-fine": self.coarse is not None}
        applies["self-trained"] &= not self._rows.is_unverified.any()
        return [name for name in CONTENDERS if applies.get(name, True)]

    def result(self, contender: str, seed: int) -> dict[str, Any]:
        if contender == "frequency":
            return self._measured(list(self._frequencies()))
        log.info(f"Training {contender}, seed {seed}.")
        graph = self.graph
        if contender == "shuffled":  # observed concepts must still hold when they truly do
            graph = shuffled(graph, seed, keep_membership=len(self._observed) > 0)
        settings = self._settings_of(contender).updated({"seed": seed})
        model = train(graph, self._samples_of(contender, seed), self.validation, config=settings, loss=self.loss)
        return self._measured_model(model) | {"model": model_name(type(model)), "summary": model.record["summary"]}

    def _settings_of(self, contender: str) -> Settings:
        """A model without the graph still has an output for each concept, unlinked to the labels."""
        settings = self.settings
        if contender in ("graph", "shuffled", "all-fine"):
            return settings
        changes = {"use_graph": False, "use_edges": None, "borrow": None, "self_train": contender == "self-trained"}
        settings = settings.model_copy(update=changes)
        if contender == "binn" and settings.model:
            return settings.updated({"messages": "dense"})
        if contender == "binn":
            return settings.updated({"model": default_model(self.samples, settings, "dense")})
        has_messages = settings.model and (settings.messages or model_class(settings.model).message_kind) != "none"
        return settings.updated({"messages": "none"}) if has_messages else settings

    def _samples_of(self, contender: str, seed: int) -> Samples:
        samples, is_fine = self.samples, self._rows.coarse_shares < 1
        if self.coarse is not None and contender != "all-fine":
            is_fine = fine_samples(samples, self.graph, self.fine, seed)
            samples = coarsened(samples, self.graph, self.coarse, is_fine)
        return samples[is_fine] if contender == "fine-only" else samples

    def _measured_model(self, model: LabelNetwork) -> dict[str, Any]:
        def parts() -> Iterator[Scored]:
            return scored(model, self.test, given_nodes=self._observed)

        result = self._measured(parts())
        if len(self._new) and self.test.annotations().present()[:, self._new].nnz:
            among_new = measured(self.graph, self.test, parts(), self._new, self._observed)
            result |= {
                "new_map": among_new["map"],
                "new_accuracy": among_new["accuracy"] if "accuracy" in result else None,
            }
        return result

    def _measured(self, parts: Any) -> dict[str, Any]:
        result = measured(self.graph, self.test, parts, self._nodes, self._observed)
        is_single_label = self.settings.single_label or self.graph.is_single_label
        del result["hit_at_1" if is_single_label else "accuracy"]  # the two say nearly the same
        return result

    def _frequencies(self) -> Iterator[Scored]:
        shares, test = (self._rows.counts / self._rows.present.shape[0]).astype(np.float32), self.test
        for places in test.batches(len(shares)):
            lengths = test.lengths[places] if test.is_per_frame else None
            rows = len(places) if lengths is None else lengths.sum()
            yield Scored(places, np.broadcast_to(shares, (rows, len(shares))), lengths, None)


def summarised(values: Sequence[float]) -> dict[str, Any]:
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return {"mean": float(np.mean(values)), "spread": spread, "values": list(values)}


def _summary(runs: list[dict[str, Any]]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for metric in METRICS:
        if values := [run[metric] for run in runs if run.get(metric) is not None]:
            summary[metric] = summarised(values)
    if "model" in runs[0]:
        summary |= {"models": [run["model"] for run in runs], "summaries": [run["summary"] for run in runs]}
    labels = [label for label, entry in runs[0]["per_label"].items() if entry["positives"]]
    per_label = {label: float(np.mean([run["per_label"][label]["ap"] for run in runs])) for label in labels}
    return summary | {"per_label": per_label}
