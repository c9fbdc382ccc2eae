"""What the benchmarks share: where the public data is, timing, and printing."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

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


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak, which includes the pages of mapped files, and is at least that of the process that started it."""
    printed: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.gigabytes:.2f} GB"


def python_usage(folder, *arguments, fails=False, **environment):
    """What a new Python process takes."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if bool(status) != fails:
        raise SystemExit(f"{command} ended with status {status}:\n{printed[-2000:]}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, printed)


def command_usage(folder, *arguments, **options):
    """What a `labelgraph` command takes."""
    return python_usage(folder, "-m", "labelgraph_cli", "-q", *arguments, **options)


def report(what, figure):
    print(f"{what:<64}{figure!s}", flush=True)


def gold_senses(path):
    """`{label: the synsets that its makers gave it}`."""
    gold = defaultdict(set)
    for line in (DATA / "labels" / path).read_text().splitlines():
        label, synset = line.split("\t")
        gold[label].add(synset)
    return dict(gold)
