"""Networks, losses and wrappers that the user brings."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

import labelgraph as lg
from labelgraph_models import SINN, Encoder, LayeredLoss, compare, create_model, evaluate, fit, load_model, save_model


class Tempered(SINN):
    def __init__(self, graph, in_features, temperature=1.0, **options):
        super().__init__(graph, in_features, **options)
        self.temperature = temperature

    def forward(self, x, *args, **kwargs):
        return super().forward(x / self.temperature, *args, **kwargs)


class GRUEncoder(Encoder):
    needs_sequences = True

    def __init__(self, in_features, hidden_size=8):
        super().__init__(hidden_size)
        self.gru = nn.GRU(in_features, hidden_size, batch_first=True)

    def forward(self, x, lengths=None):
        return self.gru(x.float())[0]


class SiGRU(SINN):
    encoder_type = GRUEncoder


def test_a_subclass_reloads_as_itself(pets, tmp_path):
    model, x = Tempered(pets, np.int64(6), 3.0, trunk=4).eval(), torch.randn(2, 6)
    save_model(model, tmp_path / "model.pt")
    loaded = load_model(tmp_path / "model.pt")
    assert type(loaded) is Tempered and torch.equal(loaded(x).logits, model(x).logits)
    content = torch.load(tmp_path / "model.pt", weights_only=True)
    torch.save(content | {"model": "this:Missing"}, tmp_path / "model.pt")
    with pytest.raises(lg.InputError, match="Import or define"):
        load_model(tmp_path / "model.pt")


def test_a_new_encoder_trains_and_is_compared(files, pets):
    result = compare(pets, "videos.npz", model=SiGRU, hidden_size=16, epochs=25, lr=0.03, input_dropout=0, seeds=1)
    accuracy = {name: own["accuracy"]["mean"] for name, own in result["results"].items()}
    assert accuracy["frequency"] < 0.5 < min(accuracy["flat"], accuracy["graph"])


@pytest.mark.parametrize("wrap", [SINN.as_head, lambda model: torch.compile(model, backend="eager")])
def test_wrapped_models_are_fitted_and_saved(files, pets, wrap):
    wrapped = wrap(SINN(pets, 12))
    fit(wrapped, "rows.npz", epochs=8)
    save_model(wrapped, "model.pt")
    assert evaluate(load_model("model.pt"), "rows.npz")["map"] == evaluate(wrapped, "rows.npz")["map"] > 0.9
    with pytest.raises(lg.InputError, match="no labelgraph network"):
        fit(nn.Linear(12, 5), "rows.npz")


def test_fit_takes_a_loss(files, pets):
    def upside_down(output, y):
        return LayeredLoss(pets)(output, 1 - y)

    scores = []
    for loss in (nn.BCEWithLogitsLoss(), LayeredLoss(pets, pos_weight=3), upside_down):
        fit(model := SINN(pets, 12), "rows.npz", loss=loss, epochs=8, validation=0)
        scores.append(evaluate(model, "rows.npz")["map"])
    assert scores[2] < 0.3 < 0.9 < min(scores[:2])


@pytest.mark.parametrize("config", ["paper-youtube8m", {"trunk": 64}, {"model": "binn"}, {"hidden_size": 3}])
def test_fit_refuses_settings_that_its_model_cannot_obey(files, pets, config):
    with pytest.raises(lg.InputError, match="The settings ask for"):
        fit(SINN(pets, 12), "rows.npz", config=config, steps=1)


def test_edges_are_switched_off_and_on_again(files, pets):
    model = SINN(pets, 12)
    fit(model, "rows.npz", epochs=1, use_edges=False)
    save_model(model, "model.pt")
    assert "use_edges=False" in repr(load_model("model.pt")) and not model.messages.weight.any()
    fit(model, "rows.npz", epochs=1, use_edges=True)
    assert "use_edges" not in repr(model) and model.messages.weight.any()


def test_averaging_weights_leaves_the_indices_alone(random_graph):
    model, x = SINN(random_graph((3, 140), density=0.02), 6, coherent=True).eval(), torch.randn(4, 6)
    averaged = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.9), use_buffers=True)
    for _ in range(20):
        averaged.update_parameters(model)
    torch.testing.assert_close(averaged(x).logits, model(x).logits)


def test_the_papers_form_has_sigmoids_on_an_exclusive_graph(pets):
    graph, y = pets.replace(exclusive=[pets.label_nodes]), torch.tensor([0, 3])
    model = create_model("sinn", graph, 6, paper=True)
    output = model(torch.randn(2, 6))
    torch.testing.assert_close(model.probabilities(output), output.nodes.sigmoid())
    torch.testing.assert_close(LayeredLoss(graph)(output, y), LayeredLoss(pets)(output, y))


@pytest.mark.parametrize("look_ahead", [False, True])
def test_the_convolution_sees_later_frames_only_on_request(pets, look_ahead):
    model, x = create_model("tcn", pets, 6, look_ahead=look_ahead).eval(), torch.randn(1, 20, 6)
    assert torch.allclose(model(x).logits[:, :10], model(x[:, :10]).logits, atol=1e-6) != look_ahead
