"""The transform of the ordinary loaders."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import v2


class AugmentAndNormalize(v2.Compose):  # type: ignore[misc]
    """A Compose that ends in PILToTensor, ToDtype and Normalize, and does those three in NumPy.

    The numbers are the same. For a small image, the three steps' own calls take many times as long
    as their arithmetic.
    """

    def __init__(self, augment: list[Any], mean: Sequence[float], std: Sequence[float]) -> None:
        finish = [v2.PILToTensor(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(mean, std)]
        super().__init__([*augment, *finish])
        self._finish = finish

    def forward(self, *inputs: Any) -> Any:
        if len(inputs) != 1 or self.transforms[-3:] != self._finish:  # the user has changed them
            return super().forward(*inputs)
        (image,) = inputs
        for step in self.transforms[:-3]:
            image = step(image)
        if isinstance(image, Image.Image) and image.mode == "RGB":
            return self._normalize(image)
        return v2.Compose(self._finish)(image)

    def _normalize(self, image: Image.Image) -> torch.Tensor:
        normalize = self._finish[-1]
        pixels = np.asarray(image).transpose(2, 0, 1).astype(np.float32, order="C")
        pixels *= np.float32(1 / 255)
        pixels -= np.array(normalize.mean, np.float32).reshape(-1, 1, 1)
        pixels /= np.array(normalize.std, np.float32).reshape(-1, 1, 1)
        return torch.from_numpy(pixels)
