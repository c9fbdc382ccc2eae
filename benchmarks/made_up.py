"""Inputs of any size that nothing was tuned to. Usage: python benchmarks/made_up.py FOLDER ROWS LABELS"""

import sys
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.graph.structure import mask

WIDTH, GROUP_SIZE, FRAMES_A_VIDEO = 256, 10, 500
FINE_SHARE = 0.1


def nouns(count, rng):
    lemmas = sorted({name[:-5].replace("_", " ") for name in lg.synset_names() if name[-5:-2] == ".n."})
    return rng.choice(lemmas, count, replace=False).tolist()


def grouped_graph(labels, rng):
    """Labels in groups, with vectors that are alike within a group."""
    starts = range(0, labels, GROUP_SIZE)
    graph = lg.from_taxonomy({f"group {s}": [f"label {n}" for n in range(s, s + GROUP_SIZE)] for s in starts})
    groups = rng.standard_normal((len(starts), WIDTH), np.float32)
    members = groups.repeat(GROUP_SIZE, axis=0) + 0.7 * rng.standard_normal((labels, WIDTH), np.float32)
    vectors = np.r_[groups, members]
    return graph.replace(vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def long_tailed(rows, labels, each, rng):
    """Rows × labels, with `each` draws a row."""
    drawn = rng.permutation(labels)[(labels * rng.random((rows, each)) ** 2).astype(int)]
    return mask(np.arange(rows).repeat(each), drawn.ravel(), (rows, labels))


def features_for(y, graph, rng):
    signal = y.astype(np.float32) @ graph.vectors[graph.label_nodes]
    return 4 * signal + rng.standard_normal(signal.shape, np.float32)


def save(path, y, names, **arrays):
    np.savez(path, label_indices=y.indices, label_indptr=y.indptr, label_names=names, **arrays)


def write_rows(folder, graph, rows, rng):
    labels, groups = len(graph.labels), graph.span(0)
    for kind, each in (("classes", 1), ("tags", 3)):
        y = long_tailed(rows, labels, each, rng)
        x, fine = features_for(y, graph, rng), int(FINE_SHARE * rows)
        save(folder / f"{kind}.npz", y, graph.labels, features=x)
        save(folder / f"{kind}-fine.npz", y[:fine], graph.labels, features=x[:fine])
        coarse = y[fine:] @ graph.membership[:, groups]
        save(folder / f"{kind}-coarse.npz", coarse, graph.names[groups], features=x[fine:])
        is_seen = np.arange(labels) % 5 > 0
        shows_no_new = y @ ~is_seen == 0
        save(folder / f"{kind}-seen.npz", y[shows_no_new], graph.labels, features=x[shows_no_new])
    for half, own in enumerate((slice(0, 2 * labels // 3), slice(labels // 3, labels))):
        save(folder / f"source-{half}.npz", y[half::2, own], graph.labels[own], features=x[half::2])
    partial = np.where(rng.random(y.shape, np.float32) < 0.5, y.toarray(), np.float32(np.nan))
    np.savez(folder / "partial.npz", features=x, labels=partial)
    np.savez(folder / "positives.npz", features=x, labels=np.where(partial == 1, partial, np.nan))
    np.save(folder / "scores.npy", 4 * x @ graph.vectors[graph.label_nodes].T - 12)


def write_videos(folder, graph, frames, rng):
    classes = rng.integers(len(graph.labels), size=frames // 25).repeat(25)
    y = csr_array((np.ones(frames), classes, np.arange(frames + 1)), (frames, len(graph.labels)))
    ends = np.unique(rng.integers(1, frames, frames // FRAMES_A_VIDEO))
    np.savez(
        folder / "videos.npz", features=features_for(y, graph, rng), labels=classes, offsets=np.r_[0, ends, frames]
    )


def write(folder, rows, labels):
    rng = np.random.default_rng(0)
    graph = grouped_graph(labels, rng)
    lg.save(graph, folder / "graph.npz")
    lg.save(graph.replace(exclusive=[graph.label_nodes]), folder / "exclusive.npz")
    write_rows(folder, graph, rows, rng)
    write_videos(folder, graph, 2 * rows, rng)
    names = nouns(15 * labels, rng)
    (folder / "names.txt").write_text("\n".join(names[: 10 * labels]))
    (folder / "other-names.txt").write_text("\n".join(names[5 * labels :]))


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
