"""A run's folder: held by one process, never overwritten unasked, and resumed if it is unfinished."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.training.checkpoint import MODEL_FILE, read_checkpoint, save_model, write_checkpoint
from labelgraph_models.training.hardware import joined_team
from labelgraph_models.training.loop import History, Loop
from labelgraph_models.training.settings import Settings

PROGRESS_FILE, LOG_FILE, CURVES_FILE, SETTINGS_FILE, _LOCK = (
    "progress.pt",
    "metrics.jsonl",
    "curves.png",
    "settings.yaml",
    ".lock",
)
_OWN_FILES = (MODEL_FILE, PROGRESS_FILE, LOG_FILE, CURVES_FILE, SETTINGS_FILE)
_SAVING_SHARE = 0.02
_LEAST_SECONDS = 1.0


class Journal:
    """The stages of a run, kept in memory only."""

    def __init__(self) -> None:
        self.finished: list[History] = []
        self.unfinished: dict[str, Any] | None = None

    def run(self, loop: Loop, title: str) -> History:
        """The next stage, from where it stopped if it did."""
        if self.unfinished is not None:
            loop.load_state_dict(self.unfinished)
            self.unfinished = None
        self.finished.append(loop.run(self.after_step, title))
        return self.finished[-1]

    def after_step(self, loop: Loop) -> None:
        pass

    def close(self, model: LabelNetwork) -> None:
        pass


class RunFolder(Journal):
    """`identity` names what must stay the same for a run to resume."""

    def __init__(self, folder: Path, identity: dict[str, Any], overwrite: bool) -> None:
        super().__init__()
        self._folder, self._identity, self._next_save, self._logged = folder, identity, 0.0, (0, 0)
        for draft in folder.glob(".draft-*"):
            draft.unlink()
        if overwrite:
            for name in _OWN_FILES:
                (folder / name).unlink(missing_ok=True)
        elif (folder / MODEL_FILE).exists():
            raise InputError(f"{folder} holds a finished run. Choose another folder, or pass --overwrite.")
        elif (folder / PROGRESS_FILE).exists():
            saved = read_checkpoint(folder / PROGRESS_FILE)
            if changed := [part for part, value in identity.items() if saved["identity"].get(part) != value]:
                raise InputError(
                    f"{folder} holds an unfinished run with other {some(changed)}. Restore them, or pass --overwrite."
                )
            log.info(f"Resuming {folder}.")
            self.finished, self.unfinished = saved["finished"], saved["unfinished"]
        elif foreign := [name for name in _OWN_FILES if (folder / name).exists()]:
            raise InputError(f"{folder} already has {some(foreign)}. Choose another folder, or pass --overwrite.")

    def after_step(self, loop: Loop) -> None:
        if (start := time.monotonic()) >= self._next_save:
            state = {"identity": self._identity, "finished": self.finished, "unfinished": loop.state_dict()}
            write_checkpoint(state, self._folder / PROGRESS_FILE)
            self._next_save = start + max(_LEAST_SECONDS, (time.monotonic() - start) / _SAVING_SHARE)
        if (place := (len(self.finished), len(loop.progress.history))) != self._logged:
            self._logged = place
            self._write_log([*self.finished, loop.progress.history])

    def close(self, model: LabelNetwork) -> None:
        import yaml

        from labelgraph.views.run_figures import training_curves

        self._write_log(self.finished)
        training_curves(self.finished, self._folder / CURVES_FILE)
        with written_whole(self._folder / SETTINGS_FILE) as draft:
            settings = {name: value for name, value in model.settings.items() if name != "feature_names"}
            draft.write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
        save_model(model, self._folder / MODEL_FILE)
        (self._folder / PROGRESS_FILE).unlink(missing_ok=True)

    def _write_log(self, stages: list[History]) -> None:
        records = ({"stage": stage} | record for stage, history in enumerate(stages, 1) for record in history)
        with written_whole(self._folder / LOG_FILE) as draft:
            draft.write_text("".join(json.dumps(record) + "\n" for record in records))


@contextmanager
def _held(path: PathLike) -> Iterator[Path]:
    folder = Path(path)
    if folder.is_file():
        raise InputError(f"{folder} is a file. A run needs a folder: choose another with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is training in {folder}. Wait for it, or choose another folder.") from None
    with lock:
        yield folder


@contextmanager
def open_journal(
    output: PathLike | None,
    overwrite: bool,
    device: torch.device,
    graph: LabelGraph,
    settings: Settings,
    *inputs: Samples | LabelNetwork | None,
) -> Iterator[Journal]:
    """The leader's run folder. The other processes learn from it where to resume, or why not to start."""
    with joined_team(device) as team, ExitStack() as stack:
        journal, refusal = Journal(), None
        try:
            if output is not None and team.leads:
                identity = {
                    "graph": graph.fingerprint,
                    "settings": replace(settings, device=None).stated(),
                    "data": list(map(_checksum, inputs)),
                }
                journal = RunFolder(stack.enter_context(_held(output)), identity, overwrite)
        except InputError as error:
            refusal = str(error)
        refusal, journal.finished, journal.unfinished = team.from_leader(
            (refusal, journal.finished, journal.unfinished)
        )
        if refusal:
            raise InputError(refusal)
        yield journal


def _checksum(source: Samples | LabelNetwork | None) -> str | None:
    if isinstance(source, LabelNetwork):
        return hashlib.sha256(b"".join(p.detach().numpy().tobytes() for p in source.parameters())).hexdigest()
    return None if source is None else source.checksum()
