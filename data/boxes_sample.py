"""The sample of lesson 24: one set of pictures, with its boxes in COCO, VOC and YOLO files."""

import json
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from PIL import Image
from studio import DEBIAN_FONT, Studio, write_lines

EMOJI = {"car": "🚗", "bird": "🐦", "dog": "🐕"}  # in the order of YOLO's numbers
COCO_IDS = {"car": 3, "bird": 16, "dog": 18}  # as in COCO itself
WIDE, TALL = (320, 200), (200, 280)
# Each picture's size, and for each object its name, left, top and longer side.
SCENES: list[tuple[tuple[int, int], list[tuple[str, int, int, int]]]] = [
    (WIDE, [("dog", 75, 38, 120)]),
    (WIDE, [("car", 8, 125, 72), ("dog", 105, 60, 90), ("bird", 215, 25, 75)]),
    (TALL, []),
    (TALL, [("bird", 20, 25, 80), ("car", 50, 160, 125)]),
    (WIDE, [("bird", 30, 40, 70), ("car", 235, 90, 120)]),  # the car is beyond the edge
    (WIDE, [("dog", 15, 80, 100)]),
    (TALL, [("dog", 40, 120, 130)]),
    (WIDE, [("car", 20, 30, 110), ("car", 170, 100, 130)]),
    (WIDE, []),
    (TALL, [("bird", 15, 20, 70), ("bird", 110, 60, 65), ("dog", 45, 160, 105)]),
]
WITH_A_CROWD, WITH_A_CLICK, WITH_NO_LABEL_FILE = 6, 7, 9  # numbers of pictures, from 1


class Box(NamedTuple):
    name: str
    left: int
    top: int
    width: int
    height: int


def pose(studio: Studio, scene: Image.Image, name: str, left: int, top: int, side: int) -> Box:
    cutout = studio.cutout(EMOJI[name], side)
    scene.paste(cutout, (left, top), cutout)
    return Box(name, left, top, *cutout.size)


def pose_crowd(studio: Studio, scene: Image.Image) -> Box:
    """Draw a flock of small birds, and return one box around them all."""
    for bird in range(15):
        left = 160 + 26 * (bird % 5) + studio.random.randint(0, 8)
        top = 20 + 24 * (bird // 5) + studio.random.randint(0, 8)
        pose(studio, scene, "bird", left, top, 28)
    return Box("bird", 160, 20, 140, 84)


def coco_annotation(number: int, image_id: int, box: Box, is_crowd: bool) -> dict[str, object]:
    return {
        "id": number,
        "image_id": image_id,
        "category_id": COCO_IDS[box.name],
        "bbox": [box.left, box.top, box.width, box.height],
        "area": box.width * box.height,
        "iscrowd": int(is_crowd),
    }


def add_fields(parent: ElementTree.Element, **fields: object) -> None:
    for tag, value in fields.items():
        ElementTree.SubElement(parent, tag).text = str(value)


def write_voc(path: Path, size: tuple[int, int], boxes: list[Box]) -> None:
    root = ElementTree.Element("annotation")
    add_fields(root, filename=f"{path.stem}.jpg")
    add_fields(ElementTree.SubElement(root, "size"), width=size[0], height=size[1], depth=3)
    for box in boxes:
        element = ElementTree.SubElement(root, "object")
        add_fields(element, name=box.name, difficult=0)
        corners = ElementTree.SubElement(element, "bndbox")
        # VOC names the first and the last pixel of a box, and counts from 1.
        first = 1 if box.width else 0  # a stray click has both corners at one point
        add_fields(corners, xmin=box.left + first, ymin=box.top + first)
        add_fields(corners, xmax=box.left + box.width, ymax=box.top + box.height)
    ElementTree.indent(root)
    write_lines(path, [ElementTree.tostring(root, encoding="unicode")])


def write_yolo(path: Path, size: tuple[int, int], boxes: list[Box]) -> None:
    lines = []
    for box in boxes:
        x, y = (box.left + box.width / 2) / size[0], (box.top + box.height / 2) / size[1]
        width, height = box.width / size[0], box.height / size[1]
        lines.append(f"{list(EMOJI).index(box.name)} {x:.6f} {y:.6f} {width:.6f} {height:.6f}")
    write_lines(path, lines)


def make_boxes(folder: Path, font: str = DEBIAN_FONT) -> None:
    studio = Studio(font, "boxes")
    for name in ("images", "annotations", "labels"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    for number, (size, objects) in enumerate(SCENES, 1):
        stem, scene = f"scene_{number:02}", studio.background(size)
        boxes = [pose(studio, scene, *one) for one in objects]
        if number == WITH_A_CLICK:
            boxes.append(Box("bird", 150, 40, 0, 0))
        for box in boxes:
            annotations.append(coco_annotation(len(annotations) + 1, number, box, is_crowd=False))
        if number == WITH_A_CROWD:  # only COCO can mark one
            crowd = pose_crowd(studio, scene)
            annotations.append(coco_annotation(len(annotations) + 1, number, crowd, is_crowd=True))
        scene.save(folder / "images" / f"{stem}.jpg", quality=85)
        images.append(
            {"id": number, "file_name": f"{stem}.jpg", "width": size[0], "height": size[1]}
        )
        if number != WITH_NO_LABEL_FILE:
            write_voc(folder / "annotations" / f"{stem}.xml", size, boxes)
            write_yolo(folder / "labels" / f"{stem}.txt", size, boxes)

    deleted = [Box("dog", 100, 50, 90, 80)]  # its picture is gone, and its label files remain
    write_voc(folder / "annotations" / "scene_11.xml", WIDE, deleted)
    write_yolo(folder / "labels" / "scene_11.txt", WIDE, deleted)
    write_lines(folder / "labels" / "classes.txt", list(EMOJI))
    categories = [{"id": number, "name": name} for name, number in COCO_IDS.items()]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    write_lines(folder / "coco.json", [json.dumps(coco, indent=1)])
