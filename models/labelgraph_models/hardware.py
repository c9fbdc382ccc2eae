"""Where training runs: the device, its precision, and the other processes under `torchrun`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import torch
from torch import distributed, nn

from labelgraph.errors import InputError

Value = TypeVar("Value")

CPU = torch.device("cpu")

_MIXED_FROM_OPERATIONS = 5e7


def choose_device(name: str | None = None) -> torch.device:
    """By default the fastest. Under `torchrun`, "cuda" is this process's own GPU."""
    name = name or _fastest_device()
    if _is_one_of_several() and name.startswith("mps"):
        raise InputError("Several processes can't train on MPS. Run without torchrun, or pass --device cpu.")
    if name == "cuda" and torch.cuda.is_available():
        return _own_gpu()
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"The device {name!r} is not available here. Leave it unset to choose automatically."
        ) from None


def _is_one_of_several() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 or Team.current().size > 1


def _fastest_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    # No backend can average gradients that lie on MPS.
    return "mps" if torch.backends.mps.is_available() and not _is_one_of_several() else "cpu"


def _own_gpu() -> torch.device:
    number, count = int(os.environ.get("LOCAL_RANK", torch.cuda.current_device())), torch.cuda.device_count()
    if number >= count:
        raise InputError(
            f"There are more processes than GPUs ({count}). Pass --nproc-per-node {count} to torchrun, or --device cpu."
        )
    return torch.device("cuda", number)


def mixed_precision_pays(device: torch.device, operations: float = _MIXED_FROM_OPERATIONS) -> bool:
    """Whether the hardware has bfloat16, and a step of so many multiplications is long enough to gain from it."""
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_it = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return bool(has_it and operations >= _MIXED_FROM_OPERATIONS)


@contextmanager
def moved_to(device: torch.device, module: object) -> Iterator[None]:
    """A block in which a module's weights, if it is a module and has any, are on the device."""
    if not isinstance(module, nn.Module) or (first := next(chain(module.parameters(), module.buffers()), None)) is None:
        yield
        return
    home = first.device
    try:
        module.to(device)
        yield
    finally:
        module.to(home)


def own_random_state(device: torch.device) -> AbstractContextManager[None]:
    """A block after which the caller's random state is as it was."""
    if device.type == "cpu":
        return torch.random.fork_rng(devices=[])
    return torch.random.fork_rng(devices=[device], device_type=device.type)


def seed_random_state(device: torch.device, seed: int) -> None:
    """For the CPU and this device alone. `torch.manual_seed` seeds every device, and is slow for each absent one."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)
    elif device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


@dataclass(frozen=True)
class Team:
    """This process's place among those that train one model."""

    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls) -> "Team":
        is_team = distributed.is_available() and distributed.is_initialized()
        return cls(distributed.get_rank(), distributed.get_world_size()) if is_team else cls()

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def shared(self, model: nn.Module) -> nn.Module:
        """The model, with its gradients averaged over the team."""
        if self.size == 1:
            return model
        network = nn.parallel.DistributedDataParallel(model)
        network.broadcast_buffers = False  # they are constants; the argument for this differs between releases
        return network

    def from_leader(self, value: Value) -> Value:
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def total(self, value: torch.Tensor) -> float:
        if self.size > 1:
            distributed.all_reduce(value)
        return value.item()


@contextmanager
def joined_team(device: torch.device) -> Iterator[Team]:
    """Join the processes that `torchrun` started, if it did."""
    starts = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized()
    if starts:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        has_nccl = device.type == "cuda" and distributed.is_nccl_available()  # Windows has none
        distributed.init_process_group("nccl" if has_nccl else "gloo")
    try:
        yield Team.current()
    finally:
        if starts:
            distributed.destroy_process_group()
