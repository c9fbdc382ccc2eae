"""A pretrained image network from Hugging Face or a folder, and the preparation that its input needs."""

from collections.abc import Iterator
from contextlib import contextmanager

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
    """Resizing, cropping and scaling, as the backbone's own processor does them."""

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        with _loading(name):
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)

    def __call__(self, image: Image.Image) -> NDArray[np.float32]:
        return np.asarray(self._processor(image.convert("RGB"), return_tensors="pt")["pixel_values"][0], np.float32)
