"""The sample of lesson 23: emoji over photographs, with the masks that their outlines give."""

from pathlib import Path

from PIL import Image, ImageFilter
from studio import DEBIAN_FONT, Studio, write_lines

SCENES = 48
SIZE = (128, 96)
MARGIN = 4  # leaves room for an object's border
IGNORE = 255
CLASSES = ["background", "bird", "car", "fish"]
EMOJI = {1: "🐤", 2: "🚗", 3: "🐟"}
COLOURS = {1: (240, 228, 66), 2: (213, 94, 0), 3: (0, 114, 178), IGNORE: (255, 255, 255)}


def pose(studio: Studio, labels: list[int]) -> tuple[Image.Image, Image.Image]:
    """Return a scene with an object of each label, side by side, and its mask."""
    scene, mask = studio.background(SIZE), Image.new("L", SIZE)
    lane = SIZE[0] // len(labels)
    for position, label in enumerate(labels):
        cutout = studio.cutout(EMOJI[label], studio.random.randint(42, lane - 2 * MARGIN))
        left = position * lane + studio.random.randint(MARGIN, lane - MARGIN - cutout.width)
        top = studio.random.randint(MARGIN, SIZE[1] - MARGIN - cutout.height)
        scene.paste(cutout, (left, top), cutout)

        shape = Image.new("L", SIZE)
        shape.paste(cutout.getchannel("A").point(lambda alpha: 255 * (alpha > 127)), (left, top))
        mask.paste(IGNORE, mask=shape.filter(ImageFilter.MaxFilter(3)))  # one pixel wider
        mask.paste(label, mask=shape)
    return scene, mask


def make_masks(folder: Path, font: str = DEBIAN_FONT) -> None:
    """Write images/, palette masks with a border to ignore, and 0/255 masks of the birds."""
    studio = Studio(font, "masks")
    for name in ("images", "masks", "bird_masks"):
        (folder / name).mkdir(parents=True)
    palette = [part for value in range(256) for part in COLOURS.get(value, (0, 0, 0))]

    # With no leading zeros, scene_1.jpg sorts before scene_10.jpg, but its mask sorts after.
    for number in range(1, SCENES + 1):
        # The lesson finds invented cars in the first scene, so that one must have none.
        labels = [1, 3] if number == 1 else studio.random.sample(list(EMOJI), 2)
        scene, mask = pose(studio, labels)
        scene.save(folder / "images" / f"scene_{number}.jpg", quality=85)
        birds = mask.point(lambda value: 255 * (value == CLASSES.index("bird")))
        birds.save(folder / "bird_masks" / f"scene_{number}_mask.png")
        mask.putpalette(palette)
        mask.save(folder / "masks" / f"scene_{number}_mask.png")
    write_lines(folder / "classes.txt", CLASSES)
