"""Stand-in pictures: emoji posed at random over photographs."""

import random
from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

DEBIAN_FONT = "/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf"
BACKDROPS = ("coffee", "brick", "grass", "gravel", "rocket")  # none shows an animal or a face


@cache
def backdrop(name: str) -> Image.Image:
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


class Studio:
    """Poses emoji at random over photographs."""

    def __init__(self, font: str, seed: str) -> None:
        self.font = ImageFont.truetype(font, 109)  # the only size that the font holds
        self.random = random.Random(seed)

    def background(self, size: tuple[int, int]) -> Image.Image:
        photo = backdrop(self.random.choice(BACKDROPS))
        side = self.random.randint(80, 300)
        left, top = (self.random.randint(0, extent - side) for extent in photo.size)
        patch = ImageOps.fit(photo.crop((left, top, left + side, top + side)), size)
        tint = tuple(self.random.randint(70, 230) for _ in range(3))
        return Image.blend(patch, Image.new("RGB", size, tint), 0.45)

    def cutout(self, emoji: str, side: int) -> Image.Image:
        glyph = Image.new("RGBA", (136, 136))
        ImageDraw.Draw(glyph).text((0, 4), emoji, font=self.font, embedded_color=True)
        if self.random.random() < 0.5:
            glyph = ImageOps.mirror(glyph)
        glyph = glyph.rotate(self.random.uniform(-15, 15), Image.Resampling.BICUBIC, expand=True)
        return ImageOps.contain(glyph.crop(glyph.getbbox()), (side, side))

    def place(self, scene: Image.Image, cutout: Image.Image) -> tuple[int, int, int, int]:
        left = self.random.randint(0, scene.width - cutout.width)
        top = self.random.randint(0, scene.height - cutout.height)
        scene.paste(cutout, (left, top), cutout)
        return left, top, left + cutout.width - 1, top + cutout.height - 1

    def picture(self, emoji: str, side: int) -> tuple[Image.Image, str]:
        """Return a square picture of one of the emoji, and its box as Tiny-ImageNet writes it."""
        scene = self.background((side, side))
        size = round(side * self.random.uniform(0.7, 0.95))
        box = self.place(scene, self.cutout(self.random.choice(emoji), size))
        return scene, "\t".join(map(str, box))

    def balanced_labels(self, classes: int, count: int) -> list[int]:
        return self.random.sample([index % classes for index in range(count)], count)

    def cifar_rows(self, emoji: list[str]) -> NDArray[np.uint8]:
        pictures = np.stack([np.asarray(self.picture(choices, 32)[0]) for choices in emoji])
        return pictures.transpose(0, 3, 1, 2).reshape(len(emoji), 3072)


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
