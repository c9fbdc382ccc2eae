"""Scores from plain models that know no graph, as a user of `Decider` would bring them. Each is trained once.

A fifth of each training set is held out as the part "validation", on which methods are chosen.
"""

import gzip

import numpy as np
from common import DATA
from platformdirs import user_cache_path
from scipy.sparse import csr_array

FEATURES = DATA / "features"
CACHE = user_cache_path("labelgraph") / "benchmarks"
COREL_FEATURES, COREL_LABELS = 499, 374


def scores_and_targets(name, part):
    """Logits and 0/1 targets, both samples × labels."""
    file = CACHE / f"scores-{name}.npz"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(file, **MODELS[name]())
    with np.load(file) as arrays:
        return arrays[f"{part}_scores"], arrays[f"{part}_targets"]


def cifar():
    """Logistic regression on DINOv2 features. The set is small, so its validation scores are cross-validated."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    train, test = (np.load(FEATURES / f"cifar100-subset/dinov2_{part}.npz") for part in ("train", "test"))
    features, classes = train["features"].astype(np.float32), train["labels"]
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300))
    return {
        "validation_scores": cross_val_predict(model, features, classes, method="decision_function"),
        "validation_targets": np.eye(100, dtype=bool)[classes],
        "test_scores": model.fit(features, classes).decision_function(test["features"].astype(np.float32)),
        "test_targets": np.eye(100, dtype=bool)[test["labels"]],
    }


def audioset():
    def mean_frames(name):
        data = np.load(FEATURES / f"audioset/{name}.npz")
        is_real = np.arange(10) < data["lengths"][:, None]
        return data["features"].mean(axis=1, where=is_real[..., None], dtype=np.float32), label_matrix(data, 527)

    return one_hidden_layer(mean_frames("bal_train"), mean_frames("eval"), epochs=15)


def youtube():
    def videos(part):
        data = np.load(FEATURES / f"yt8m/video_{part}.npz")
        return data["features"].astype(np.float32), label_matrix(data, 3862)

    return one_hidden_layer(videos("train"), videos("test"), epochs=6)


def corel():
    def images(part):
        with gzip.open(FEATURES / f"corel5k/Corel5k-{part}-sparse.arff.gz", "rt") as file:
            rows = [line.strip("{}\r\n").split(",") for line in file if line.startswith("{")]
        table = np.zeros((len(rows), COREL_FEATURES + COREL_LABELS), np.float32)
        for row, entries in enumerate(rows):
            table[row, [int(entry.split()[0]) for entry in entries]] = 1
        return table[:, :COREL_FEATURES], table[:, COREL_FEATURES:] > 0

    return one_hidden_layer(images("train"), images("test"), epochs=12)


def label_matrix(data, labels):
    indices, starts = data["label_indices"], data["label_indptr"]
    return csr_array((np.ones(len(indices), bool), indices, starts), shape=(len(starts) - 1, labels)).toarray()


def one_hidden_layer(train, test, epochs, hidden=512, batch=256):
    import torch
    from torch import nn

    torch.manual_seed(0)
    mean, spread = train[0].mean(axis=0), train[0].std(axis=0) + 1e-3
    features, targets = torch.from_numpy((train[0] - mean) / spread), torch.from_numpy(train[1])
    held_out, rows = torch.randperm(len(features)).tensor_split([len(features) // 5])
    output = nn.Linear(hidden, targets.shape[1])
    output.bias.data = ((targets[rows].sum(dim=0) + 0.5) / len(rows)).logit()
    network = nn.Sequential(nn.Linear(features.shape[1], hidden), nn.ReLU(), nn.Dropout(0.3), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, epochs * -(-len(rows) // batch))
    for _ in range(epochs):
        for chosen in rows[torch.randperm(len(rows))].split(batch):
            logits = network(features[chosen])
            loss = nn.functional.binary_cross_entropy_with_logits(logits, targets[chosen].float(), reduction="sum")
            optimiser.zero_grad()
            (loss / batch).backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        network.eval()
        return {
            "validation_scores": network(features[held_out]).numpy(),
            "validation_targets": targets[held_out].numpy(),
            "test_scores": network(torch.from_numpy((test[0] - mean) / spread)).numpy(),
            "test_targets": test[1],
        }


MODELS = {"cifar": cifar, "corel": corel, "audioset": audioset, "youtube": youtube}
