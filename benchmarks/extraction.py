"""`extract` with DINOv2-small beside the plain ways to run it, and how far bfloat16 moves the features."""

from functools import partial

import numpy as np
import torch
from common import DATA, report, side_by_side
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from labelgraph_models.vision.backbone import DEFAULT_BACKBONE
from labelgraph_models.vision.extraction import Encoder

IMAGES = 16
TOKENS = 257


def with_transformers(processor, network, images, is_mixed):
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
        batches = processor(images, return_tensors="pt")["pixel_values"].split(8)
        return torch.cat([network(batch).pooler_output for batch in batches]).float().numpy()


def bare_products(network):
    """The linear layers alone, in bfloat16: the least that a pass can cost."""
    weights = [layer.weight.detach().bfloat16() for layer in network.modules() if isinstance(layer, torch.nn.Linear)]
    inputs = {weight.shape[1]: torch.randn(4 * TOKENS, weight.shape[1]).bfloat16() for weight in weights}

    def run():
        for weight in weights * (IMAGES // 4):
            inputs[weight.shape[1]] @ weight.T

    return run


def main():
    pixels = np.load(DATA / "features/cifar100-subset/train.npz")["images"]
    images = [Image.fromarray(image) for image in pixels[:: len(pixels) // IMAGES][:IMAGES]]
    network, encoder = AutoModel.from_pretrained(DEFAULT_BACKBONE), Encoder(DEFAULT_BACKBONE, "cpu")
    plain = partial(with_transformers, AutoImageProcessor.from_pretrained(DEFAULT_BACKBONE), network, images)
    jobs = {
        "transformers, float32": partial(plain, False),
        "transformers, bfloat16 autocast": partial(plain, True),
        "extract": lambda: np.concatenate(list(encoder.features(iter(images)))),
    }
    seconds = side_by_side(jobs | {"the linear layers alone": bare_products(network)}, least=5)
    for name, taken in seconds.items():
        report(name, f"{1000 * taken / IMAGES:.0f} ms an image, {taken / seconds['extract']:.2f}× extract's time")
    exact = jobs.pop("transformers, float32")()
    for name, job in jobs.items():
        moved = np.linalg.norm(job() - exact, axis=1) / np.linalg.norm(exact, axis=1)
        report(f"{name}: features move by", f"{moved.mean():.1%} of their length, at most {moved.max():.1%}")


if __name__ == "__main__":
    main()
