"""`as_head()` in other people's models, trainers and compilers."""

import shutil
from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss

import labelgraph as lg
from labelgraph_models import SINN, Flat, LayeredLoss, fit, load_model, predict, save_model

TREE = {"pet": ["dog", "cat"], "vehicle": ["car", "bus"], "fruit": ["fig", "plum"]}
QUICK_BUILD = {"cpp.vec_isa_ok": False}  # vector code takes the C++ compiler several times as long


def gradients(model, loss):
    return torch.autograd.grad(loss, list(model.parameters()))


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@given(seed=st.integers(0, 99), scale=st.sampled_from([1e-4, 1, 65536]), is_soft=st.booleans())
def test_a_loss_on_the_labels_gives_the_layered_loss_gradient(pets, device, seed, scale, is_soft):
    torch.manual_seed(seed)
    x, classes = torch.randn(8, 6, device=device), torch.randint(5, (8,), device=device)
    marks = torch.rand(8, 5, device=device).round() * (0.7 if is_soft else 1)
    marks[range(8), classes], marks[0] = 0, 1
    exclusive = pets.replace(exclusive=[pets.label_nodes, [0, 1]])
    for graph, y, loss in ((pets, marks, binary_cross_entropy_with_logits), (exclusive, classes, cross_entropy)):
        model = SINN(graph, 6).to(device)
        ours = gradients(model, scale * loss(model.as_head()(x), y, reduction="sum"))
        expected = gradients(model, LayeredLoss(graph, reduction="sum")(model(x), y))
        torch.testing.assert_close([part / scale for part in ours], list(expected), atol=1e-3, rtol=1e-3)


def test_ignored_rows_teach_nothing_and_eval_mode_has_plain_gradients(pets):
    model, x, y = Flat(pets, 6), torch.randn(2, 3, 6, requires_grad=True), torch.tensor([[0, 1, -100], [2, 3, 4]])
    cross_entropy(model.as_head()(x).mT, y).backward()
    assert (x.grad.any(dim=2) == (y >= 0)).all()
    for head in (model.as_head(concept_weight=0), deepcopy(model).as_head().eval()):
        [of_x] = torch.autograd.grad(head(x)[..., 0].sum(), x)
        torch.testing.assert_close(of_x[0, 0], model.projection.weight[pets.node("dog")])


def test_another_kind_of_loss_gives_a_bounded_gradient(pets):
    model = Flat(pets, 6)
    model.projection.bias.data -= 200
    mse_loss(model.as_head()(torch.randn(1, 6)), torch.full((1, 5), -300.0)).backward()
    gradient = model.projection.bias.grad.abs()
    assert gradient[:4].max() <= 10 * gradient[4:].max()


@pytest.mark.parametrize("task", ["classes", "smoothed classes", "sets"])
def test_a_transformers_trainer_teaches_labels_and_concepts(tmp_path, task):
    from safetensors.torch import load_file
    from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

    def make():
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
        bert = BertForSequenceClassification(BertConfig(vocab_size=9, num_labels=6, **sizes))
        bert.classifier = SINN(graph, 16).as_head()
        return bert

    torch.manual_seed(0)
    graph, classes = lg.from_taxonomy(TREE), torch.arange(48) % 6
    tokens = torch.stack([classes + 1, torch.randint(7, 9, (48,))], dim=1)
    targets = torch.eye(6)[classes] if task == "sets" else classes
    arguments = TrainingArguments(
        tmp_path,
        max_steps=40,
        per_device_train_batch_size=24,
        learning_rate=0.03,
        label_smoothing_factor=0.1 * task.startswith("smoothed"),
        use_cpu=True,
        disable_tqdm=True,
    )
    rows = [{"input_ids": ids, "labels": y} for ids, y in zip(tokens, targets, strict=True)]
    Trainer(make(), arguments, train_dataset=rows).train()
    bert = make().eval()
    bert.load_state_dict(load_file(tmp_path / "checkpoint-40/model.safetensors"))
    with torch.no_grad():
        output = bert.classifier.model(bert.bert(tokens).pooler_output)
    assert (output.logits.argmax(dim=1) == classes).all()
    assert roc_auc_score(np.eye(3)[classes // 2], output.nodes[:, :3]) == 1
    assert (output.nodes[:, :3].argmax(dim=1) == classes // 2).all()


def test_a_compiled_head_teaches_concepts_alike(pets):
    head, x, y = SINN(pets.replace(exclusive=[[0, 1]]), 6).as_head(), torch.randn(4, 6), torch.arange(4)
    compiled = torch.compile(head, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(*(gradients(head, cross_entropy(form(x), y)) for form in (compiled, head)))


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
def test_the_default_compiler_trains_and_saves_the_same_model(tmp_path):
    graph, x, y = lg.from_taxonomy(TREE), torch.randn(12, 4), torch.arange(12) % 6
    plain = SINN(graph, 4)
    compiled = torch.compile(deepcopy(plain), fullgraph=True, options=QUICK_BUILD)
    for model in (plain, compiled):
        fit(model, (x, y), epochs=3, input_dropout=0, validation=0, device="cpu")
    save_model(compiled, tmp_path / "model.pt")
    np.testing.assert_allclose(predict(load_model(tmp_path / "model.pt"), x), predict(plain, x), atol=1e-4)
