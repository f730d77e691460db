"""The sample `clips`: videos of a drawn ball, which bounces or rolls in front of a photograph."""

import math
import random
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageOps
from studio import BACKDROPS, backdrop

WIDTH, HEIGHT, RADIUS = 160, 120, 13
RATES = (10, 25, 30, 60)  # frames a second


def write_video(path: Path, motion: str, rate: int, seconds: int) -> None:
    rng = random.Random(path.name)
    left, top = rng.randint(0, 150), rng.randint(0, 150)
    patch = backdrop(rng.choice(BACKDROPS)).crop((left, top, left + 240, top + 180))
    tint = Image.new("RGB", (WIDTH, HEIGHT), tuple(rng.randint(60, 240) for _ in range(3)))
    ground = Image.blend(ImageOps.fit(patch, tint.size), tint, 0.6)

    with av.open(str(path), "w") as container:
        keyframes = f"keyint={2 * rate}:scenecut=0"  # one every two seconds
        stream = container.add_stream("h264", rate, {"crf": "28", "x264-params": keyframes})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for number in range(rate * seconds):
            time = number / rate
            x = WIDTH / 2 - 60 * math.cos(time * math.pi / 3)
            lift = 75 * abs(math.sin(time * math.pi / 1.5)) if motion == "bounce" else 0
            picture = ground.copy()
            centre = (x, HEIGHT - RADIUS - 6 - lift)
            ImageDraw.Draw(picture).circle(centre, RADIUS, "orangered", "white", 2)
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def make_clips(folder: Path) -> None:
    for position, motion in enumerate(["bounce", "roll"]):
        (folder / motion).mkdir(parents=True)
        for number in range(8):
            name = f"video_{8 * position + number + 1:02}.mp4"
            write_video(folder / motion / name, motion, RATES[number % 4], seconds=6)
    write_video(folder / "long.mp4", "roll", 25, seconds=40)
