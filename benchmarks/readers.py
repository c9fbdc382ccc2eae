"""The speed of reading tables and sparse text, beside the usual way to get the same arrays. CPU time on one core."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from common import report
from scipy.sparse import csr_array, random_array
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer

import labelgraph as lg
from labelgraph.readers.samples.annotated import read_annotations, read_data

NAMES = np.array([f"label {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(200)])
GRAPH = lg.LabelGraph({"labels": NAMES.tolist()})


def cpu_seconds(job):
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return sorted(times)[1]


def compare(title, path, ours, peers):
    seconds = cpu_seconds(ours)
    ratios = ", ".join(f"{cpu_seconds(job) / seconds:.1f}× {name}" for name, job in peers.items())
    report(f"{title}, {path.stat().st_size / 1e6:.0f} MB", f"{seconds:.2f} s, {ratios}")


def arrays(frame):
    sets = frame["labels"].fillna("").str.split("|")
    features = frame.drop(columns=["file", "labels"]).to_numpy(np.float32)
    return np.ascontiguousarray(features), MultiLabelBinarizer(sparse_output=True).fit_transform(sets)


def tables(folder, rows):
    rng = np.random.default_rng(0)
    marks, files = rng.random((rows, len(NAMES))) < 0.015, [f"images/{row}.jpg" for row in range(rows)]
    frame = pd.DataFrame(rng.normal(size=(rows, 128)).round(5)).add_prefix("f")
    frame = frame.assign(file=files, labels=["|".join(NAMES[row]) for row in marks])
    text, parquet, wide = folder / "data.csv", folder / "data.parquet", folder / "marks.csv"
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), text)
    frame.to_parquet(parquet)
    pyarrow.csv.write_csv(pyarrow.table({"file": files} | dict(zip(NAMES, np.int8(marks.T), strict=True))), wide)

    peers = {"pandas": lambda: arrays(pd.read_csv(text)), "Arrow": lambda: arrays(pd.read_csv(text, engine="pyarrow"))}
    compare(f"CSV, {rows:,} × 128 features", text, lambda: read_data([text], GRAPH), peers)
    peers = {"pandas": lambda: arrays(pd.read_parquet(parquet))}
    compare("The same as Parquet", parquet, lambda: read_data([parquet], GRAPH), peers)
    peers = {"pandas": lambda: csr_array(pd.read_csv(wide, index_col="file").to_numpy())}
    compare(f"0/1 table, {rows:,} × 200 labels", wide, lambda: read_annotations(wide, GRAPH), peers)

    sparse = folder / "data.svm"
    features = random_array((rows, 5000), density=0.01, rng=rng, format="csr")
    features.data = features.data.round(5)
    dump_svmlight_file(features, csr_array(marks.astype(int)), str(sparse), multilabel=True)
    peers = {"scikit-learn": lambda: load_svmlight_file(sparse, multilabel=True)}
    compare(f"LIBSVM, {rows:,} rows", sparse, lambda: read_data([sparse], GRAPH), peers)


if __name__ == "__main__":
    pyarrow.set_cpu_count(1)
    for size in map(int, sys.argv[1:] or (20_000, 200_000)):
        with tempfile.TemporaryDirectory() as scratch:
            tables(Path(scratch), size)
