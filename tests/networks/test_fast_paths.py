"""What large inputs take a short cut through gives the results and gradients of the plain way."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import binary_cross_entropy_with_logits

from labelgraph_models import LayeredLoss, TDNEncoder
from labelgraph_models.losses import layered
from labelgraph_models.losses.sigmoid import sigmoid_losses
from labelgraph_models.networks.encoders import lstm, mixing, tdn
from labelgraph_models.networks.encoders.cut import normalised_cut, normalised_cut_by_blocks
from labelgraph_models.networks.products import transposed

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def with_two_derivatives(function, x):
    value = function(x)
    [first] = torch.autograd.grad(value.sin().sum(), x, create_graph=True)
    return value, first, *torch.autograd.grad(first.square().sum(), x)


@pytest.mark.parametrize("shape", [(131, 257), (1, 20_000), (20_000, 1)])
@pytest.mark.parametrize("layout", [torch.clone, torch.t, lambda x: x.repeat(1, 2)[:, ::2]])
def test_transposing(shape, layout):
    x = layout(torch.randn(shape)).requires_grad_()
    assert transposed(x).is_contiguous()
    ours = with_two_derivatives(lambda x: transposed(x).mul_(2), x)
    torch.testing.assert_close(ours, with_two_derivatives(lambda x: 2 * x.T, x))


def test_the_loss_of_a_large_batch():
    a, t = (20 * torch.randn(70, 2000).double()).requires_grad_(), torch.rand(70, 2000).double()
    plain = with_two_derivatives(lambda a: binary_cross_entropy_with_logits(a, t, reduction="none").sum(dim=1), a)
    torch.testing.assert_close(with_two_derivatives(lambda a: sigmoid_losses(a, t), a), plain, atol=1e-3, rtol=1e-4)
    [gradient] = torch.autograd.grad(sigmoid_losses(a, t).mean(), a)
    torch.testing.assert_close(gradient, (a.sigmoid() - t) / 70)


def test_the_weighted_loss_of_a_large_batch():
    a, (t, weights) = (5 * torch.randn(70, 2000).double()).requires_grad_(), torch.rand(2, 70, 2000).double()
    plain = with_two_derivatives(lambda a: binary_cross_entropy_with_logits(a, t, weights, reduction="none").sum(1), a)
    ours = with_two_derivatives(lambda a: sigmoid_losses(a, t, weights), a)
    torch.testing.assert_close(ours, plain, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("single_label", [False, True])
def test_the_layered_loss_in_chunks(pets, monkeypatch, single_label):
    loss, a = LayeredLoss(pets, single_label=single_label, reduction="none"), torch.randn(3, 9, 5, requires_grad=True)
    targets = {"pet": torch.arange(27).view(3, 9) % 2}

    def results():
        losses = loss(a, targets, [9, 2, 6])
        return losses, torch.autograd.grad(losses.sin().sum(), a)

    whole = results()
    monkeypatch.setattr(layered, "_CHUNK_CELLS", 40)
    torch.testing.assert_close(results(), whole)


@pytest.mark.parametrize("look_ahead", [False, True])
def test_an_lstm_on_long_padded_sequences_equals_packing(monkeypatch, look_ahead):
    encoder, x = lstm.LSTMEncoder(3, 2, 4, look_ahead).double(), torch.randn(4, 40, 3).double()
    before = [tuple(torch.randn(2, 1 + look_ahead, 4, 4).double()) for _ in range(2)]

    def results():
        h, memories = encoder.resume(x, torch.tensor([33, 5, 40, 33]), before)
        return h, memories, torch.autograd.grad(h.sin().sum() + memories[0][1].sum(), list(encoder.parameters()))

    by_length = results()
    monkeypatch.setattr(lstm, "_FRAMES_WORTH_A_CALL", 1000)
    torch.testing.assert_close(by_length, results())


@given(st.integers(8, 50), st.sampled_from([1, 2, 4, 8]), st.integers(2, 20), st.sampled_from([0, 0.1, 1, 2]))
def test_the_cut_by_blocks(frames, segments, size, density):
    A = (np.random.default_rng(frames).random((frames, frames)) + density - 1).clip(0, 1)
    A += A.T + density * np.eye(frames)
    assert normalised_cut_by_blocks(lambda *spans: A[spans], 0, frames, segments, size) == normalised_cut(A, segments)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("limits", [{"LONG": 16, "_ROWS_AT_ONCE": 7}, {"_LEAST_BLOCK": 5}, {"_CELLS_AT_ONCE": 400}])
def test_tdn_in_parts(monkeypatch, device, cut, limits):
    torch.manual_seed(0)
    encoder, x = TDNEncoder(6, cut).double().to(device), torch.randn(4, 70, 6, device=device).double()

    def results():
        values, _, segments = encoder.encode(x, [70, 9, 70, 65])
        return values, segments, torch.autograd.grad(values.sin().sum(), list(encoder.parameters()))

    whole = results()
    for name, value in limits.items():
        monkeypatch.setattr(mixing if hasattr(mixing, name) else tdn, name, value)
    torch.testing.assert_close(results(), whole)


def test_a_long_video_keeps_memory_in_proportion():
    def kept_cells(frames):
        sizes = {}

        def note(tensor):
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            TDNEncoder(4, cut=False)(torch.randn(1, frames, 4))
        return sum(sizes.values())

    assert kept_cells(4000) < 2.1 * kept_cells(2000)


def test_a_compiled_tdn_agrees():
    encoder, x = TDNEncoder(6), torch.randn(2, 20, 6)
    torch.testing.assert_close(torch.compile(encoder, backend="eager")(x), encoder(x))
