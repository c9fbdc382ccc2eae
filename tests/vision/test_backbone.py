import sys
from importlib import import_module

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from labelgraph.errors import InputError
from labelgraph_models.vision.backbone import Backbone
from labelgraph_models.vision.extraction import Encoder

VIT = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
PYRAMID = {"hidden_sizes": [8, 12], "depths": [1, 1]}
TINY = {
    "mobilenet_v2": ({"depth_multiplier": 0.1, "finegrained_output": False, "image_size": 32}, 128),
    "mobilevit": ({"hidden_sizes": [8, 8, 8], "neck_hidden_sizes": [4, 4, 4, 4, 4, 4, 20], "image_size": 32}, 20),
    "segformer": (PYRAMID | {"num_encoder_blocks": 2, "num_attention_heads": [1, 2]}, 12),
    "vit_mae": (VIT | {"intermediate_size": 8}, 8),
    "dinov2": (VIT, 8),
}


def saved(folder, kind, model=transformers.AutoModel, **settings):
    torch.manual_seed(0)
    model.from_config(transformers.AutoConfig.for_model(kind, **settings)).save_pretrained(folder)
    processor = '{"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 32}}'
    (folder / "preprocessor_config.json").write_text(processor)
    return str(folder)


@pytest.mark.parametrize("kind", TINY)
def test_each_image_gets_one_vector_the_same_on_every_call(tmp_path, kind):
    settings, width = TINY[kind]
    name = saved(tmp_path, kind, **settings)
    backbone, images = Backbone(name).eval(), torch.randn(3, 3, 32, 32)
    assert backbone.width == width and backbone(images).shape == (3, width)
    assert torch.equal(backbone(images), Backbone(name).eval()(images))


@pytest.mark.parametrize("kind", ["dinov2", "vit_mae", "segformer"])
def test_bfloat16_barely_moves_the_features(tmp_path, kind):
    name = saved(tmp_path, kind, **TINY[kind][0], initializer_range=0.3)
    images = [
        Image.fromarray(pixels) for pixels in np.random.default_rng(0).integers(256, size=(5, 32, 32, 3), dtype="u1")
    ]
    fast, exact = (np.vstack(list(Encoder(name, "cpu", mixed).features(iter(images)))) for mixed in (None, False))
    assert np.linalg.norm(fast - exact) < 0.03 * np.linalg.norm(exact)


def test_a_classifier_gives_its_class_token_and_needs_no_processor(tmp_path):
    name = saved(tmp_path, "vit", transformers.AutoModelForImageClassification, **VIT, intermediate_size=8)
    (tmp_path / "preprocessor_config.json").unlink()
    images = torch.randn(2, 3, 32, 32)
    tokens = transformers.AutoModel.from_pretrained(name)(images).last_hidden_state
    assert torch.equal(Backbone(name)(images), tokens[:, 0])


def test_what_cannot_be_pooled_is_refused(tmp_path):
    name = saved(tmp_path, "bert", hidden_size=8, num_hidden_layers=1, num_attention_heads=2, vocab_size=9)
    with pytest.raises(InputError, match="can't be pooled"):
        Backbone(name)


def test_missing_weights_are_refused(tmp_path):
    name = saved(tmp_path, "dinov2", **VIT)
    transformers.Dinov2Config(**VIT | {"num_hidden_layers": 3}).save_pretrained(name)
    with pytest.raises(InputError, match="lacks the weights"):
        Backbone(name)


def test_images_are_extracted_without_av(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    for module in [name for name in sys.modules if name.startswith("labelgraph_models.vision")]:
        monkeypatch.delitem(sys.modules, module)
    extract = import_module("labelgraph_models.vision.extraction").extract
    name = saved(tmp_path, "dinov2", **VIT)
    np.savez(tmp_path / "images.npz", images=np.zeros((2, 9, 9, 3), "u1"), split=["train", "val"])
    assert extract(tmp_path / "images.npz", tmp_path / "data.npz", backbone=name) == (2, 8)
    assert np.load(tmp_path / "data.npz")["split"].tolist() == ["train", "val"]
    (tmp_path / "clip.mp4").touch()
    with pytest.raises(ImportError, match="av is not installed"):
        extract(tmp_path / "clip.mp4", tmp_path / "data.npz", backbone=name)
