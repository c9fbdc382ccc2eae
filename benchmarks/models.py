"""Training steps and inference, beside plain PyTorch versions of the same networks and beside their limits.

Usage: python benchmarks/models.py [sinn] [silstm] [tdn] [long-video] [refiner] [--device cuda] [--clock processor]
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from common import DATA, report, side_by_side
from scipy.sparse import random_array
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, relu
from torch.nn.utils.rnn import pad_sequence

import labelgraph as lg
from labelgraph_models import LayeredLoss, create_model, predict
from labelgraph_models.networks.encoders.cut import normalised_cut, segment_count
from labelgraph_models.networks.refiner.edge_evidence import EdgeEvidence
from labelgraph_models.networks.refiner.refiner import Refiner


class DenseMaskedSINN(nn.Module):
    """Eq. 6-8 as they are usually written: full matrices times 0/1 masks."""

    def __init__(self, graph, in_features):
        super().__init__()
        self.sizes = [len(names) for names in graph.layers.values()]
        self.projection = nn.Linear(in_features, sum(self.sizes))
        self.weights, self.U = nn.ParameterDict(), nn.Parameter(torch.full((2, sum(self.sizes)), 0.5))
        self.bias = nn.Parameter(torch.zeros(3, sum(self.sizes)))
        for layer, size in enumerate(self.sizes):
            for name, mask in graph.masks(layer)._asdict().items():
                dense = torch.tensor(mask.toarray()).float() + (torch.eye(size) if name[0] == "H" else 0)
                for way in ("down", "up") if dense.numel() else ():
                    self.register_buffer(f"{name}{way}{layer}", dense)
                    self.weights[f"{name}{way}{layer}"] = nn.Parameter(0.01 * dense)

    def message(self, kind, way, layer, a):
        positive, negative = (self.weights[k] * getattr(self, k) for k in (f"{kind}_{s}{way}{layer}" for s in "pn"))
        return (
            relu(a @ positive) - relu(a @ negative)
            if kind + way == "Vup"
            else relu(a @ positive.T) - relu(a @ negative.T)
        )

    def forward(self, features):
        x, passes = self.projection(features).split(self.sizes, dim=1), []
        for way, step, bias in (("down", 1, self.bias[0]), ("up", -1, self.bias[1])):
            a = {}
            for layer in range(len(x))[::step]:
                a[layer] = self.message("H", way, layer, x[layer]) + bias.split(self.sizes)[layer]
                if layer - step in a:
                    a[layer] = a[layer] + self.message("V", way, max(layer, layer - step), a[layer - step])
            passes.append(torch.cat([a[layer] for layer in range(len(x))], dim=1))
        return self.U[0] * passes[0] + self.U[1] * passes[1] + self.bias[2]


class BareLSTMs(nn.Module):
    def __init__(self, graph, in_features, hidden=128):
        super().__init__()
        self.projection = nn.Linear(in_features, len(graph.names))
        self.lstms = nn.ModuleList(nn.LSTM(in_features, hidden, batch_first=True) for _ in graph.layers)
        self.readouts = nn.ModuleList(nn.Linear(hidden, len(names)) for names in graph.layers.values())

    def forward(self, x):
        memory = [readout(lstm(x)[0]) for lstm, readout in zip(self.lstms, self.readouts, strict=True)]
        return self.projection(x) + torch.cat(memory, dim=-1)


class BareProducts(nn.Module):
    """TDN's feature-by-feature products on the real frames and scenes, and its classifier."""

    def __init__(self, width, nodes, scenes, videos):
        super().__init__()
        self.levels = nn.ModuleList(nn.ModuleList(nn.Linear(width, width) for _ in range(3)) for _ in range(2))
        self.classifier, self.rows = nn.Linear(width, nodes), (scenes, videos)

    def forward(self, x):
        for (kernel, graph, frame), rows in zip(self.levels, self.rows, strict=True):
            x = frame(kernel(x).add_(graph(x)))[:rows]
        return self.classifier(x)


@cache
def youtube_graph():
    """YouTube-8M's taxonomy, with the edges that its training rows show. Without the data, a graph of its shape."""
    if not DATA.is_dir():
        return youtube_shaped_graph()
    taxonomy = lg.from_taxonomy(DATA / "features/yt8m/vocabulary.csv")
    return lg.learn_edges(taxonomy, DATA / "features/yt8m/video_train.npz")


def youtube_shaped_graph(verticals=25, entities=3862):
    """About ten edges a label in each H mask."""
    rng, labels = np.random.default_rng(0), verticals + np.arange(entities)
    parts = [lg.Edges(labels % verticals, labels, reason=lg.Reason.TAXONOMY)]
    for sign in (1, -1):
        pairs = lg.Edges(np.repeat(labels, 5), rng.choice(labels, 5 * entities), sign, reason=lg.Reason.CO_OCCURRENCE)
        parts.append(pairs[pairs.source != pairs.target])
    parts.append(lg.Edges(rng.integers(verticals, size=entities), labels, -1, reason=lg.Reason.CO_OCCURRENCE))
    layers = {"verticals": list(map(str, range(verticals))), "entities": list(map(str, labels))}
    return lg.LabelGraph(layers, lg.Edges.join(*parts))


def jobs(model, graph, x, **inputs):
    """A training step and an inference. A plain module is handed its targets for all nodes ready-made."""
    model, is_ours = model.to(x.device), hasattr(model, "graph")
    with torch.no_grad():
        shape = (model(x, **inputs).logits if is_ours else model(x)).shape
    y = (torch.rand(shape, device=x.device) < 3 / shape[-1]).float()
    optimiser, loss = torch.optim.Adam(model.parameters(), 1e-4, fused=True), LayeredLoss(graph)

    def step():
        optimiser.zero_grad()
        output = model(x, **inputs)
        value = loss(output, y) if is_ours else binary_cross_entropy_with_logits(output, y, reduction="sum") / len(y)
        value.backward()
        optimiser.step()
        return value.item()

    @torch.no_grad()
    def infer():
        output = model(x, **inputs)
        return (output.logits if is_ours else output).flatten()[0].item()

    return step, infer


def measure(title, contenders, limit):
    for which, kind in enumerate(("step", "inference")):
        times = side_by_side({name: pair[which] for name, pair in contenders.items()}, least=5)
        cells = (f"{name} {seconds * 1e3:.1f} ms ({seconds / times[limit]:.2f}×)" for name, seconds in times.items())
        report(f"{title}, {kind}", ", ".join(cells))
    return times


def peak_memory(device):
    """The GPU's, or else that of the whole process."""
    if device.startswith("cuda"):
        return f"{torch.cuda.max_memory_allocated(device) / 2**30:.2f} GB"
    return f"{int(Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]) / 2**20:.2f} GB"


def sinn(device):
    cases = [
        ("YouTube-8M" if DATA.is_dir() else "YouTube-8M's shape", youtube_graph(), 1152, 1024),
        ("MultiTHUMOS", lg.load("multithumos"), 4096, 1024),
    ]
    if DATA.is_dir():
        awa = {
            "attributes": DATA / "labels/awa2/predicate-matrix-binary.txt",
            "attribute_names": DATA / "labels/awa2/predicates.txt",
        }
        cases.append(("AwA", lg.from_recipe("awa", **awa), 4096, 1024))
        cases.append(("SUN397", lg.from_taxonomy(DATA / "labels/sun397/sun397_hierarchy.csv"), 4096, 1024))
        # First, so that the peak memory is its own.
        cases.insert(0, ("ImageNet-21k", lg.build(DATA / "labels/imagenet/imagenet21k_goog_synsets.txt"), 1024, 256))
    for title, graph, width, batch in cases:
        x = torch.randn(batch, width, device=device)
        models = {"linear": nn.Linear(width, len(graph.names)), "logistic": create_model("logistic", graph, width)}
        models["sinn"] = create_model("sinn", graph, width)
        if len(graph.names) > 10_000:
            jobs(models["sinn"], graph, x)[0]()
            report(f"{title}, peak memory", peak_memory(device))
        else:
            models["dense-masked"] = DenseMaskedSINN(graph, width)
        models["paper"] = create_model("sinn", graph, width, paper=True)
        measure(title, {name: jobs(model, graph, x) for name, model in models.items()}, "linear")


def silstm(device):
    graph, x = lg.load("multithumos"), torch.randn(64, 32, 4096, device=device)
    models = {"bare": BareLSTMs(graph, 4096), "silstm": create_model("silstm", graph, 4096)}
    measure("MultiTHUMOS, 64 × 32 frames", {name: jobs(model, graph, x) for name, model in models.items()}, "bare")


def tdn(device):
    graph, lengths = youtube_graph(), np.linspace(120, 300, 16).astype(int).tolist()
    bare = BareProducts(1152, len(graph.names), sum(map(segment_count, lengths)), len(lengths))
    contenders = {"bare": jobs(bare, graph, torch.randn(sum(lengths), 1152, device=device))}
    videos = pad_sequence([torch.randn(length, 1152, device=device) for length in lengths], batch_first=True)
    contenders["tdn"] = jobs(create_model("tdn", graph, 1152), graph, videos, lengths=lengths)
    measure("TDN, 16 videos of 120 to 300 frames", contenders, "bare")
    affinities = [np.random.default_rng(0).random((n, n), np.float32) for n in lengths]
    times = side_by_side(
        {
            "cut": lambda: [normalised_cut(A + A.T, segment_count(len(A))) for A in affinities],
            "step": contenders["tdn"][0],
        }
    )
    report("TDN, the cut's share of a step", f"{times['cut'] / times['step']:.1%}")


def long_video_step(graph, frames, device):
    model, x = create_model("tdn", graph, 1152).to(device), torch.randn(1, frames, 1152, device=device)
    optimiser, start = torch.optim.Adam(model.parameters(), fused=True), time.process_time()
    LayeredLoss(graph)(model(x), torch.zeros(1, len(graph.labels))).backward()
    optimiser.step()
    return f"{peak_memory(device)}, {time.process_time() - start:.0f} s of processor time"


def long_video(device):
    """Each step has a new process, so that the peak is its own."""
    for frames in (3000, 12_000, 30_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            figures = process.submit(long_video_step, youtube_graph(), frames, device).result()
        report(f"TDN, a step on {frames:,} frames", figures)


def refiner(device):
    graph, x = youtube_graph(), np.random.default_rng(0).normal(size=(4000, 1152)).astype(np.float32)
    plain, refined = (create_model("flat", graph, 1152, trunk=[1024, 1024]).to(device) for _ in range(2))
    present = random_array((10_000, len(graph.names)), density=1e-3, format="csr", rng=0) > 0
    counts = torch.from_numpy(present.sum(axis=0))
    refined.refiner = Refiner(graph, counts, None, EdgeEvidence.counted(graph, present), hidden=8).to(device)
    for weights in (refined.refiner.first, refined.refiner.first_bias, refined.refiner.last):
        weights.normal_(std=0.3)
    times = side_by_side({"plain": partial(predict, plain, x), "refined": partial(predict, refined, x)}, least=5)
    report("predict with a refiner that reads the edges", f"{times['refined'] / times['plain']:.2f}× the plain network")


PARTS = {"sinn": sinn, "silstm": silstm, "tdn": tdn, "long-video": long_video, "refiner": refiner}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--clock", choices=["wall", "processor"], default="wall", help="processor: for a busy machine")
    arguments = parser.parse_args()
    if arguments.clock == "processor":
        side_by_side = partial(side_by_side, clock=time.process_time)
    for part in arguments.parts:
        PARTS[part](arguments.device)
