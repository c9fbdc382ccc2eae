"""A pretrained image network from Hugging Face or a folder, and the preparation that its input needs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import transformers
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from labelgraph.errors import InputError

DEFAULT_BACKBONE = "facebook/dinov2-small"


@contextmanager
def _loading(name: str) -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it reports the classifier that we leave out
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The backbone {name!r} can't be loaded: {cause} Name an image model or its folder.") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


class Backbone(nn.Module):
    """(batch, 3, height, width) to (batch, `width`). Only safetensors weights are loaded, never a pickle."""

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        super().__init__()
        with _loading(name):
            network, report = transformers.AutoModel.from_pretrained(
                name, use_safetensors=True, output_loading_info=True
            )
        network = getattr(network, "vision_model", network).float()
        if any("pooler" in key for key in report["missing_keys"]):  # it would have random weights
            network.pooler = None
        if hasattr(network, "embeddings") and getattr(network.embeddings, "mask_token", None) is not None:
            network.embeddings.mask_token.requires_grad_(False)  # only pretraining uses it
        self.network = network
        config = network.config
        self.width: int = (
            getattr(config, "hidden_dim", None) or getattr(config, "hidden_size", None) or config.hidden_sizes[-1]
        )

    def forward(self, images: Tensor) -> Tensor:
        output = self.network(pixel_values=images)
        pooled = getattr(output, "pooler_output", None)
        return output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)


class Preparation:
    """Resizing, cropping and scaling as the backbone's `preprocessor_config.json` asks.

    transformers' own processors need torchvision, which doesn't install beside every torch.
    """

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        with _loading(name):
            config = json.loads(
                Path(str(transformers.utils.cached_file(name, "preprocessor_config.json"))).read_bytes()
            )
        size = config.get("size", 224)
        edge = size if isinstance(size, int) else size.get("shortest_edge") or size["height"]
        crop = config.get("crop_size", edge) if config.get("do_center_crop") else edge
        self.side: int = crop if isinstance(crop, int) else crop["height"]
        is_cropped = config.get("do_center_crop") or config.get("crop_pct")
        self._kept = (config.get("crop_pct") or self.side / edge) if is_cropped else None
        self._resample = Image.Resampling(config.get("resample", Image.Resampling.BILINEAR))
        mean, deviation = (config["image_mean"], config["image_std"]) if config.get("do_normalize", True) else (0, 1)
        self._mean, self._deviation = 255 * np.array(mean, np.float32), 255 * np.array(deviation, np.float32)

    def __call__(self, image: Image.Image) -> NDArray[np.float32]:
        image, box = image.convert("RGB"), None
        if self._kept:
            half, (x, y) = self._kept * min(image.size) / 2, (image.width / 2, image.height / 2)
            box = x - half, y - half, x + half, y + half
        pixels = np.asarray(image.resize((self.side, self.side), self._resample, box), np.float32)
        return np.ascontiguousarray(((pixels - self._mean) / self._deviation).transpose(2, 0, 1))
