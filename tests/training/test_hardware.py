"""The choice of device and backend, on machines that are simulated."""

from unittest.mock import Mock

import pytest
import torch

import labelgraph as lg
from labelgraph_models.hardware import choose_device, joined_team, own_random_state, seed_random_state


@pytest.fixture
def machine(monkeypatch):
    def simulate(gpus=0, mps=False, rank=None):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch, "empty", lambda _, device: Mock(device=torch.device(device)))
        if rank is not None:
            monkeypatch.setenv("WORLD_SIZE", "4")
            monkeypatch.setenv("LOCAL_RANK", str(rank))

    return simulate


@pytest.mark.parametrize(
    ("hardware", "name", "device"),
    [
        ({"gpus": 4}, None, "cuda:0"),
        ({"gpus": 4, "rank": 2}, None, "cuda:2"),
        ({"gpus": 4, "rank": 2}, "cuda", "cuda:2"),
        ({"gpus": 8, "rank": 2}, "cuda:6", "cuda:6"),
        ({"gpus": 4, "rank": 2}, "cpu", "cpu"),
        ({"mps": True}, None, "mps"),
        ({"mps": True, "rank": 0}, None, "cpu"),
    ],
)
def test_each_process_gets_a_device_that_it_can_use(machine, hardware, name, device):
    machine(**hardware)
    assert choose_device(name) == torch.device(device)


@pytest.mark.parametrize(
    ("hardware", "name", "remedy"),
    [({"gpus": 2, "rank": 2}, "cuda", "--nproc-per-node 2"), ({"mps": True, "rank": 0}, "mps", "without torchrun")],
)
def test_a_device_that_the_processes_cannot_share_is_refused(machine, hardware, name, remedy):
    machine(**hardware)
    with pytest.raises(lg.InputError, match=remedy):
        choose_device(name)


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "hpu"])
def test_a_missing_device_is_refused(name):
    with pytest.raises(lg.InputError, match="not available"):
        choose_device(name)


@pytest.mark.parametrize(("gpus", "has_nccl", "backend"), [(2, True, "nccl"), (2, False, "gloo"), (0, True, "gloo")])
def test_the_backend_is_one_that_exists(machine, monkeypatch, gpus, has_nccl, backend):
    machine(gpus=gpus, rank=1)
    distributed = Mock(is_initialized=lambda: False, is_nccl_available=lambda: has_nccl)
    monkeypatch.setattr("labelgraph_models.hardware.distributed", distributed)
    monkeypatch.setattr(torch.cuda, "set_device", set_device := Mock())
    with joined_team(choose_device()):
        distributed.init_process_group.assert_called_once_with(backend)
    assert [call.args for call in set_device.mock_calls] == ([(torch.device("cuda:1"),)] if gpus else [])
    distributed.destroy_process_group.assert_called_once()


@pytest.mark.parametrize("name", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_seeding_repeats_and_leaves_the_callers_state(name):
    device, draws = choose_device(name), []
    torch.manual_seed(0)
    expected = torch.rand(3, device=device)
    torch.manual_seed(0)
    for _ in range(2):
        with own_random_state(device):
            seed_random_state(device, 5)
            draws.append(torch.rand(3, device=device))
    assert torch.equal(*draws) and not torch.equal(draws[0], expected)
    assert torch.equal(torch.rand(3, device=device), expected)
