"""A pretrained image network from Hugging Face or a folder, and the preparation that its input needs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from labelgraph.errors import InputError, some

DEFAULT_BACKBONE = "facebook/dinov2-small"

_USUAL_SIZE = 224
_CLASS_TOKENS = ("cls_token", "class_token", "class_embedding")
_UNUSED_WEIGHTS = ("pooler", "mask_token", "num_batches_tracked")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it reports the classifier that we leave out
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise _refusal(name, f"can't be loaded ({_first_sentence(error)})") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def _first_sentence(error: Exception) -> str:
    return " ".join(str(error).split()).partition(". ")[0].rstrip(".")


def _refusal(name: str, cause: str) -> InputError:
    return InputError(
        f"The backbone {name!r} {cause}. Name an image encoder or its folder, such as {DEFAULT_BACKBONE}."
    )


class Preparation:
    """Resizing, cropping and scaling, as the backbone's own processor does them."""

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        self._name = name
        with _loading(name):
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)

    def __call__(self, image: Image.Image) -> NDArray[np.float32]:
        return np.asarray(self._processor(image.convert("RGB"), return_tensors="pt")["pixel_values"][0], np.float32)

    def batch(self, images: Iterable[Image.Image]) -> NDArray[np.float32]:
        """(images, 3, height, width). Each image is let go once it is prepared."""
        prepared = [self(image) for image in images]
        if len({pixels.shape for pixels in prepared}) > 1:
            raise _refusal(self._name, "does not bring these images to one size")
        return np.stack(prepared) if prepared else np.zeros(0, np.float32)


class Backbone(nn.Module):
    """(batch, 3, height, width) to (batch, `width`). Only safetensors weights are loaded, never a pickle.

    The features are the network's own pooled output, or else its class token, or else its mean over positions.
    """

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        super().__init__()
        self.network = _encoder(name)
        self._has_class_token = any(key.endswith(_CLASS_TOKENS) for key, _ in self.network.named_parameters())
        self.width = self._measured_width(name)

    def forward(self, images: Tensor) -> Tensor:
        output = self.network(pixel_values=images, **self._patch_order(images))
        features = getattr(output, "pooler_output", None)
        if features is None:
            features = output.last_hidden_state
        if features.ndim == 4:  # (batch, channels, height, width)
            return features.mean((2, 3))
        if features.ndim == 3:  # (batch, tokens, channels)
            return features[:, 0] if self._has_class_token else features.mean(1)
        return features

    def _patch_order(self, images: Tensor) -> dict[str, Tensor]:
        """A masked autoencoder shuffles its patches by random noise, unless it is given some."""
        if self.network.config.model_type != "vit_mae":
            return {}
        patches = self.network.embeddings.patch_embeddings.num_patches
        return {"noise": torch.arange(patches, device=images.device).expand(len(images), -1)}

    def _measured_width(self, name: str) -> int:
        """Configurations name their width in many ways, so the network is run to see it."""
        image = _blank_image(name, self.network.config)
        try:
            with torch.no_grad():
                first, second = self(image), self(image)
        except (AttributeError, TypeError, ValueError, RuntimeError) as error:
            raise _refusal(name, f"can't be pooled to one vector an image ({_first_sentence(error)})") from None
        if first.ndim != 2 or len(first) != 1:
            raise _refusal(name, f"can't be pooled to one vector an image: it gives the shape {tuple(first.shape)}")
        if not torch.allclose(first, second, atol=1e-5):
            raise _refusal(name, "gives other features on each call")
        return first.shape[1]


def _encoder(name: str) -> Any:
    """The image part of a pretrained model, with nothing random left in it."""
    with _loading(name):
        whole, report = transformers.AutoModel.from_pretrained(name, use_safetensors=True, output_loading_info=True)
    network = getattr(whole, "vision_model", whole).float()
    if getattr(network.config, "is_encoder_decoder", False):
        raise _refusal(name, "ends in a decoder, whose output can't be pooled to one vector an image")
    prefix = "" if network is whole else "vision_model."
    missing = sorted(key for key in report["missing_keys"] if key.startswith(prefix))
    if needed := [key for key in missing if not any(part in key for part in _UNUSED_WEIGHTS)]:
        raise _refusal(name, f"lacks the weights {some(needed, 2)}, so its features would be random")
    if any("pooler" in key for key in missing):
        network.pooler = None
    if network.config.model_type == "vit_mae":
        network.config.mask_ratio = 0.0  # only pretraining hides patches
    for key, parameter in network.named_parameters():
        if key.endswith("mask_token"):
            parameter.requires_grad_(False)  # only pretraining uses it
    return network


def _blank_image(name: str, config: Any) -> Tensor:
    """A batch of one, at the size that real images will have."""
    try:
        return torch.from_numpy(Preparation(name).batch([Image.new("RGB", (_USUAL_SIZE, _USUAL_SIZE))]))
    except InputError:  # a folder with no processor, for input that the caller prepares
        size = getattr(config, "image_size", None) or _USUAL_SIZE
        return torch.zeros(1, getattr(config, "num_channels", 3), *np.broadcast_to(size, 2).tolist())
