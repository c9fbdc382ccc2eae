"""A run's folder: held by one process, resumed if it is unfinished, and replaced only by a finished run."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph_models.data.samples import Samples
from labelgraph_models.hardware import joined_team
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.checkpoint import MODEL_FILE, read_checkpoint, save_model, write_checkpoint
from labelgraph_models.training.loop import History, Loop
from labelgraph_models.training.settings import Settings

PROGRESS_FILE = "progress.pt"
LOG_FILE = "metrics.jsonl"
CURVES_FILE = "curves.png"
SETTINGS_FILE = "settings.yaml"
_LOCK = ".lock"
_SAVING_SHARE = 0.02
_LEAST_SECONDS = 1.0


class Run:
    """The trainings of a run, one after another. This one keeps nothing on disk."""

    def __init__(self) -> None:
        self.histories: list[History] = []
        self.saved: list[dict[str, Any]] = []
        """Of a stopped run: the weights and history of each finished training, and the whole state of the next."""

    def train(self, loop: Loop, title: str) -> History:
        """The next training, from where it stopped if it did."""
        saved = self.saved[len(self.histories)] if len(self.histories) < len(self.saved) else {}
        if "history" in saved:
            loop.model.load_state_dict(saved["weights"])
            loop.model.eval()
            history = saved["history"]
        else:
            if saved:
                loop.load_state_dict(saved)
            history = loop.run(self.after_step, title)
        self.histories.append(history)
        return history

    def after_step(self, loop: Loop) -> None:
        pass

    def finish(self, model: LabelNetwork) -> None:
        pass


class RunFolder(Run):
    """`identity` names what must stay the same for a run to resume."""

    def __init__(self, folder: Path, identity: dict[str, Any], overwrite: bool) -> None:
        super().__init__()
        self._folder, self._identity = folder, identity
        self._finished: list[dict[str, Any]] = []
        self._next_save, self._logged_epochs = 0.0, 0
        self._replaces_a_model = (folder / MODEL_FILE).exists()
        if self._replaces_a_model and not overwrite:
            raise InputError(f"{folder} holds a finished run. Choose another folder, or pass --overwrite.")
        if (folder / PROGRESS_FILE).exists():
            self._resume(overwrite)
        elif not overwrite and (taken := [n for n in (LOG_FILE, CURVES_FILE, SETTINGS_FILE) if (folder / n).exists()]):
            raise InputError(f"{folder} already has {some(taken)}. Choose another folder, or pass --overwrite.")
        for draft in folder.glob(".draft-*"):
            draft.unlink()

    def _resume(self, overwrite: bool) -> None:
        try:
            progress = read_checkpoint(self._folder / PROGRESS_FILE)
            if changed := [part for part, value in self._identity.items() if progress["identity"].get(part) != value]:
                raise InputError(
                    f"{self._folder} holds an unfinished run with other {some(changed)}. "
                    "Restore them, or pass --overwrite."
                )
        except InputError:
            if overwrite:
                return
            raise
        log.info(f"Resuming {self._folder}.")
        self.saved = progress["trainings"]

    def train(self, loop: Loop, title: str) -> History:
        history = super().train(loop, title)
        weights = {name: values.cpu().clone() for name, values in loop.model.state_dict().items()}
        self._finished.append({"weights": weights, "history": history})
        return history

    def after_step(self, loop: Loop) -> None:
        if (start := time.monotonic()) >= self._next_save:
            progress = {"identity": self._identity, "trainings": [*self._finished, loop.state_dict()]}
            write_checkpoint(progress, self._folder / PROGRESS_FILE)
            self._next_save = start + max(_LEAST_SECONDS, (time.monotonic() - start) / _SAVING_SHARE)
        histories = [*self.histories, loop.progress.history]
        epochs = sum(map(len, histories))
        if epochs != self._logged_epochs and not self._replaces_a_model:
            self._logged_epochs = epochs
            with written_whole(self._folder / LOG_FILE) as draft:
                _write_log(histories, draft)

    def finish(self, model: LabelNetwork) -> None:
        """All files are written before the first replaces an old one. The model comes last."""
        import yaml

        from labelgraph.views.run_figures import training_curves

        with ExitStack() as stack:
            names = (MODEL_FILE, SETTINGS_FILE, CURVES_FILE, LOG_FILE)
            drafts = {name: stack.enter_context(written_whole(self._folder / name)) for name in names}
            save_model(model, drafts[MODEL_FILE])
            drafts[SETTINGS_FILE].write_text(yaml.safe_dump(model.settings, sort_keys=False), "utf-8")
            training_curves(self.histories, drafts[CURVES_FILE])
            _write_log(self.histories, drafts[LOG_FILE])
        (self._folder / PROGRESS_FILE).unlink(missing_ok=True)


def _write_log(histories: list[History], path: Path) -> None:
    records = ({"stage": stage} | record for stage, history in enumerate(histories, 1) for record in history)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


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
def open_run(
    output: PathLike | None,
    overwrite: bool,
    device: torch.device,
    graph: LabelGraph,
    settings: Settings,
    *inputs: Samples | LabelNetwork | None,
) -> Iterator[Run]:
    """The leader's run folder. The other processes learn from it where to resume, or why not to start."""
    with joined_team(device) as team, ExitStack() as stack:
        run, refusal = Run(), None
        try:
            if output is not None and team.leads:
                identity = {
                    "graph": graph.fingerprint,
                    "settings": settings.stated() | {"device": None},
                    "data": list(map(_checksum, inputs)),
                }
                run = RunFolder(stack.enter_context(_held(output)), identity, overwrite)
        except InputError as error:
            refusal = str(error)
        refusal, run.saved = team.from_leader((refusal, run.saved))
        if refusal:
            raise InputError(refusal)
        yield run


def _checksum(source: Samples | LabelNetwork | None) -> str | None:
    if isinstance(source, LabelNetwork):
        return hashlib.sha256(b"".join(p.detach().numpy().tobytes() for p in source.parameters())).hexdigest()
    return None if source is None else source.checksum()
