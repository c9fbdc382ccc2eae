"""What the benchmarks share: where the public data is, timing, and printing."""

import os
import time
from collections import defaultdict
from pathlib import Path

DATA = Path(os.environ.get("LABELGRAPH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def side_by_side(jobs, seconds=3.0, least=3, clock=time.perf_counter):
    """The median seconds of each job. The jobs take turns, so that a busy machine slows all alike."""
    times = {name: [] for name in jobs}
    for job in jobs.values():
        job()
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(next(iter(times.values()))) < least:
        for name, job in jobs.items():
            start = clock()
            job()
            times[name].append(clock() - start)
    return {name: sorted(values)[len(values) // 2] for name, values in times.items()}


def report(what, figure):
    print(f"{what:<64}{figure}", flush=True)


def gold_senses(path):
    """`{label: the synsets that its makers gave it}`."""
    gold = defaultdict(set)
    for line in (DATA / "labels" / path).read_text().splitlines():
        label, synset = line.split("\t")
        gold[label].add(synset)
    return dict(gold)
