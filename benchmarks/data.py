"""The speed and memory of metrics, readers and the training loop."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from common import DATA, report, side_by_side
from sklearn.metrics import average_precision_score

import labelgraph as lg
from labelgraph.readers.samples.by_format.tfrecord import read_tfrecords
from labelgraph_models import SINN, LayeredLoss, fit
from labelgraph_models.data.sources import open_samples

STREAM = """
from scipy.sparse import csr_array
rng = np.random.default_rng(0)
y, scores = csr_array(rng.random((1000, 3862)) < 1e-3), rng.random((1000, 3862), np.float32) ** 20
gap, ap = lg.metrics.StreamingGap(), lg.metrics.BucketedAveragePrecision(3862)
for _ in range(1000):
    gap.add(y, scores), ap.add(y, scores)
gap.result(), ap.result()"""


def peak_memory(program):
    """Of a new process, in GB."""
    ending = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", f"import numpy as np, labelgraph as lg\n{program}{ending}"]
    return int(subprocess.check_output(command).split()[-1]) / 2**20


def metrics():
    rng = np.random.default_rng(0)
    y, scores = rng.random((10_000, 3862)) < 0.002, rng.random((10_000, 3862), np.float32)
    jobs = {
        "ours": lambda: lg.metrics.mean_average_precision(y, scores),
        "theirs": lambda: average_precision_score(y, scores),
    }
    times = side_by_side(jobs, seconds=0, least=1)
    report("mAP, 10,000 × 3,862", f"{times['ours']:.2f} s, {times['theirs'] / times['ours']:.0f}× scikit-learn")
    report("gAP and mAP over 1M samples", f"{peak_memory(STREAM):.2f} GB")


def records(folder):
    (folder / "big.tfrecord").write_bytes((DATA / "features/yt8m/tfrecord/validate0000.tfrecord").read_bytes() * 100)
    start = time.perf_counter()
    data = read_tfrecords(folder / "big.tfrecord")
    indexed = time.perf_counter()
    data.features[np.random.default_rng(0).permutation(len(data))]
    rates = len(data) / (indexed - start), len(data) / (time.perf_counter() - indexed)
    report("Video-level records a second", "{:,.0f} checked and indexed, {:,.0f} read at random".format(*rates))


def epoch():
    graph = lg.from_taxonomy(DATA / "features/yt8m/vocabulary.csv")
    samples = open_samples(DATA / "features/yt8m/video_test.npz", graph)
    settings = {"epochs": 1, "batch_size": 512, "mixed_precision": False, "validation": 0}
    model, loss, batch = SINN(graph, samples.width), LayeredLoss(graph), samples.batch(np.arange(512))
    targets = batch.targets[:, graph.label_nodes.tolist()]
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)

    def bare_steps():
        for rows in np.array_split(np.arange(len(samples)), np.arange(512, len(samples), 512)):
            optimiser.zero_grad()
            loss(model(batch.features[: len(rows)]), targets[: len(rows)]).backward()
            optimiser.step()

    times = side_by_side({"epoch": lambda: fit(model, samples, **settings), "bare": bare_steps})
    report(
        "`fit` for one epoch of the linear SINN on YouTube-8M", f"{times['epoch'] / times['bare']:.2f}× its bare steps"
    )


def streaming(folder):
    for rows in (20_000, 200_000):
        np.savez(
            folder / "data.npz",
            features=np.random.default_rng(0).random((rows, 1024), np.float32),
            labels=np.arange(rows) % 20,
        )
        program = f"import labelgraph_models as m; m.train('voc', '{folder}/data.npz', epochs=1, trunk=0)"
        report(f"Training on {rows * 4096 / 2**30:.2f} GB of features", f"{peak_memory(program):.2f} GB")


if __name__ == "__main__":
    metrics()
    epoch()
    with tempfile.TemporaryDirectory() as scratch:
        records(Path(scratch))
        streaming(Path(scratch))
