"""Lesson 24's readers of COCO, VOC and YOLO files, and its Dataset."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.datasets import VOCDetection
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn as detector
from torchvision.ops import box_convert
from torchvision.transforms import v2

from helpers import locate

from .making import paste, save, save_16_bit, save_turned, upright

SIZE = (200, 100)
BOX = [20, 10, 60, 50]
YOLO_LINE = "0 0.2 0.3 0.2 0.4"
FORMATS = ["coco", "voc", "yolo"]


@pytest.fixture(scope="module")
def recipe():
    return paste(24)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def bndbox(box):
    tags = zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True)
    return "<bndbox>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags) + "</bndbox>"


def voc_text(boxes=(BOX,), size=SIZE, name="cat", extra=""):
    objects = "".join(f"<object>{extra}<name>{name}</name>{bndbox(b)}</object>" for b in boxes)
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>wrong.png</filename>{stated}{objects}</annotation>"


def coco_file(folder, annotations, images=({},), size=SIZE, **more):
    entry = {"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}
    coco = {
        "images": [entry | one for one in images],
        "annotations": [{"id": 5, "image_id": 1, "category_id": 7} | one for one in annotations],
    }
    return write(folder / "coco.json", json.dumps(coco | more))


def read_as(kind, recipe, folder, boxes, size=SIZE):
    """Label images/a.jpg with these corners in one format, and read it back."""
    if kind == "coco":
        annotations = [{"bbox": [x1, y1, x2 - x1, y2 - y1]} for x1, y1, x2, y2 in boxes]
        file = coco_file(folder, annotations, size=size)
        return recipe["read_coco"](file, folder / "images")
    if kind == "voc":
        write(folder / "Annotations" / "a.xml", voc_text(boxes, size))
        return recipe["read_voc"](folder)
    rows = box_convert(torch.tensor(boxes).reshape(-1, 4), "xyxy", "cxcywh") / torch.tensor(
        size * 2
    )
    lines = [" ".join(map(str, [0, *row])) for row in rows.tolist()]
    write(folder / "labels" / "a.txt", "\n".join(lines))
    return recipe["read_yolo"](folder / "images", folder / "labels")


def corners(item):
    assert item[1].dtype == torch.float32 and item[1].shape == (len(item[2]), 4)
    return item[1].double().round(decimals=2).tolist()


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "images" / "a.jpg", size=SIZE)
    return tmp_path


def test_the_three_formats_of_the_sample_agree(recipe, capsys):
    sample = locate("boxes")
    coco = recipe["read_coco"](sample / "coco.json", sample / "images")
    voc = recipe["read_voc"](sample)
    yolo = recipe["read_yolo"](sample / "images", sample / "labels")
    said = capsys.readouterr().out
    assert said.count("scene_09") == said.count("scene_11") == 2  # no label file, and no image
    assert said.count("scene_05") == said.count("scene_07") == 3  # clipped, and left out
    assert type(coco) is list and len(coco) == 10
    assert (coco[1][2], voc[1][2], yolo[1][2]) == ([3, 18, 16], ["car", "dog", "bird"], [0, 2, 1])
    for by_coco, by_voc, by_yolo in zip(coco, voc, yolo, strict=True):
        assert by_coco[0] == by_voc[0] == by_yolo[0]
        assert corners(by_coco) == corners(by_yolo)
        assert torch.equal(by_voc[1], by_coco[1] + torch.tensor([1, 1, 0, 0]))


@pytest.mark.parametrize("kind", FORMATS)
def test_boxes_are_clipped_and_what_is_counted_is_kept(kind, recipe, folder, capsys):
    thin, backwards, outside = [5, 5, 5.5, 9], [60, 50, 20, 10], [210, 10, 230, 20]
    boxes = [thin, [-10, 80, 220, 120], backwards, [1.5, 2.25, 30, 40], outside, [1, 2, np.nan, 9]]
    [item] = read_as(kind, recipe, folder, boxes)
    assert corners(item) == [[0, 80, 200, 100], [1.5, 2.25, 30, 40]]
    assert "a.jpg: 2 of 6" in capsys.readouterr().out
    assert len(recipe["DetectionDataset"]([item], item[2][:1])[0][1]["boxes"]) == 2


@pytest.mark.parametrize("kind", FORMATS)
def test_an_image_with_no_object_is_kept(kind, recipe, folder):
    [item] = read_as(kind, recipe, folder, [])
    assert corners(item) == item[2] == []
    target = recipe["DetectionDataset"]([item], [])[0][1]
    assert target["boxes"].shape == (0, 4) and target["labels"].dtype == torch.int64


@pytest.mark.parametrize("kind", ["coco", "voc"])
def test_a_wrong_size_is_refused_and_a_size_of_zero_is_ignored(kind, recipe, folder):
    with pytest.raises(ValueError, match=r"a\.(jpg|xml).*\(200, 100\)"):
        read_as(kind, recipe, folder, [BOX], (40, 20))
    assert corners(read_as(kind, recipe, folder, [BOX], (0, 0))[0]) == [BOX]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", [3, 6])
def test_boxes_belong_to_the_upright_photo(kind, orientation, recipe, tmp_path):
    save_turned(tmp_path / "images" / "a.jpg", upright(SIZE), orientation)
    items = read_as(kind, recipe, tmp_path, [[110, 5, 190, 45]])
    image, target = recipe["DetectionDataset"](items, items[0][2])[0]
    x1, y1, x2, y2 = target["boxes"][0].round().int().tolist()
    assert image[:, y1:y2, x1:x2].mean(dim=(1, 2)).round().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("name", "text", "program"),
    [
        ("annotations.xml", '<annotations><image name="a.jpg"/></annotations>', "CVAT"),
        ("a.json", '{"shapes": [], "imagePath": "a.jpg"}', "LabelMe"),
        ("boxes.csv", "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,1,1,6,6", "CSV"),
    ],
)
def test_other_formats_are_named_with_the_way_to_coco(name, text, program, recipe, folder):
    images = folder / "images"
    file = write(images / name, text)
    for reader, paths in [("coco", [file, images]), ("voc", [images]), ("yolo", [images, images])]:
        with pytest.raises(ValueError, match=f"{program}.*(COCO|coco)"):
            recipe[f"read_{reader}"](*paths)


def test_coco_names_and_missing_images(recipe, folder, capsys):
    images, categories = [{}, {"id": 2, "file_name": "gone.jpg"}], [{"id": 7, "name": "cat"}]
    file = coco_file(folder, [{"bbox": [20, 10, 40, 40]}], images, categories=categories)
    [item] = recipe["read_coco"](str(file), str(folder / "images"), names=True)
    assert (corners(item), item[2]) == ([BOX], ["cat"]) and "gone.jpg" in capsys.readouterr().out
    with pytest.raises(FileNotFoundError, match=r"a\.jpg"):
        recipe["read_coco"](file, folder)


def test_a_coco_file_that_is_not_utf_8_is_named(recipe, folder):
    text = '{"images": [], "annotations": [], "info": "niño"}'
    with pytest.raises(ValueError, match=r"old\.json"):
        recipe["read_coco"](write(folder / "old.json", text, "cp1252"), folder)


@pytest.mark.parametrize(
    ("annotations", "images", "named"),
    [
        ([{}], [{}], "Annotation 5"),
        ([{"bbox": [1, 2, 3, 4, 0.5]}], [{}], "Annotation 5"),
        ([{"bbox": [1, 2, 3, 4], "image_id": "1"}], [{}], "Annotation 5"),
        ([], [{}, {"id": 2}], "coco.json"),
        ([], [{}, {"file_name": "b.jpg"}], "coco.json"),
    ],
)
def test_coco_lists_that_do_not_fit_are_refused(annotations, images, named, recipe, folder):
    with pytest.raises(ValueError, match=named):
        recipe["read_coco"](coco_file(folder, annotations, images), folder / "images")


@pytest.mark.parametrize(("images", "labels"), [("JPEGImages", "Annotations"), ("", "")])
def test_voc_ignores_parts_masks_and_hidden_files(images, labels, recipe, tmp_path):
    image = save(tmp_path / images / "a.JPG", size=SIZE)
    write(tmp_path / images / "._a.JPG", "not a picture")
    save(tmp_path / "SegmentationClass" / "a.png", size=SIZE)
    part = f"<part><name>head</name>{bndbox([1, 1, 9, 9])}</part>"
    write(tmp_path / labels / "a.xml", voc_text(name="\r\n niño\r\n", extra=part), "utf-8-sig")
    [item] = recipe["read_voc"](str(tmp_path))
    assert (item[0], corners(item), item[2]) == (image, [BOX], ["niño"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<annotations><image/></annotations>",
        voc_text(name=""),
        voc_text([["1,5", 2, 30, 40]]),
        voc_text().replace("bndbox", "polygon"),
    ],
)
def test_a_voc_file_that_cannot_be_read_is_named(text, recipe, folder):
    write(folder / "images" / "a.xml", text)
    with pytest.raises(ValueError, match=r"a\.xml"):
        recipe["read_voc"](folder)


def test_yolo_as_people_save_it(recipe, folder):
    write(folder / "images" / "a.txt", f"{YOLO_LINE} \r\n\r\n3.0\t2e-1  .3 .2 .4\r\n", "utf-8-sig")
    [item] = recipe["read_yolo"](str(folder / "images"), str(folder / "images"))
    assert corners(item) == [BOX, BOX] and item[2] == [0, 3] and type(item[2][1]) is int


@pytest.mark.parametrize(
    "line",
    [
        "0 40 30 40 40",
        "cat 0.2 0.3 0.2 0.4",
        "0.2 0.3 0.2 0.4 0",
        f"{YOLO_LINE} 0.93",
        "0 0.1 0.1 0.3 0.2 0.2 0.5",
    ],
    ids=["pixels", "a name", "the class last", "a confidence", "a polygon"],
)
def test_a_yolo_line_that_is_no_box_is_refused(line, recipe, folder):
    write(folder / "labels" / "a.txt", f"{YOLO_LINE}\n{line}")
    with pytest.raises(ValueError, match=r"a\.txt"):
        recipe["read_yolo"](folder / "images", folder / "labels")


def test_two_images_cannot_share_a_label_file(recipe, folder):
    save(folder / "images" / "a.png")
    with pytest.raises(ValueError, match=r"a\.jpg"):
        read_as("yolo", recipe, folder, [BOX])


def test_the_dataset_numbers_from_one_list_and_clips(recipe, folder):
    items = [(folder / "images" / "a.jpg", [BOX, [150, 50, 250, 90]], [90, 0])]
    target = recipe["DetectionDataset"](items, [0, 5, 90])[0][1]
    assert target["labels"].tolist() == [3, 1] and target["boxes"][1, 2] == 200
    with pytest.raises(ValueError, match=r"a\.jpg.*90"):
        recipe["DetectionDataset"](items, [0, 5])


def test_transparent_parts_are_white_and_odd_images_are_named(recipe, folder):
    cut = folder / "images" / "a.jpg"
    cut.write_bytes(cut.read_bytes()[:-200])
    paths = [save(folder / "clear.png", 0, mode="RGBA"), save_16_bit(folder / "deep.png"), cut]
    dataset = recipe["DetectionDataset"]([(path, [], []) for path in paths], [])
    assert dataset[0][0].min() == 1
    with pytest.raises(ValueError, match=r"deep\.png"):
        dataset[1]
    with pytest.raises(OSError, match=r"a\.jpg"):
        dataset[2]


def test_boxes_and_labels_stay_on_their_objects_through_random_transforms(recipe, tmp_path):
    picture = Image.new("RGB", SIZE)
    boxes, colours = (
        [[5, 5, 45, 45], [80, 30, 120, 70], [150, 55, 195, 95]],
        ["red", "lime", "blue"],
    )
    for box, colour in zip(boxes, colours, strict=True):
        picture.paste(colour, box)
    picture.save(tmp_path / "a.png")
    items = [(tmp_path / "a.png", torch.tensor(boxes).float(), colours)]
    transform = v2.Compose([v2.RandomCrop(50), v2.RandomHorizontalFlip()])
    dataset, counts = recipe["DetectionDataset"](items, colours, transform), set()
    torch.manual_seed(0)
    for _ in range(60):
        image, target = dataset[0]
        painted = torch.zeros(3, 50, 50)
        for box, label in zip(target["boxes"].int().tolist(), target["labels"], strict=True):
            painted[label - 1, box[1] : box[3], box[0] : box[2]] = 1
        assert torch.equal(image, painted) and target["labels"].dtype == torch.int64
        counts.add(len(target["labels"]))
    assert counts >= {0, 1} and items[0][1].tolist() == boxes


def test_the_sample_feeds_a_detector(recipe):
    items = recipe["read_voc"](locate("boxes"))
    dataset = recipe["DetectionDataset"](items, ["car", "bird", "dog"], v2.RandomHorizontalFlip())
    images, targets = recipe["collate_detection"](list(dataset))
    model = detector(weights_backbone=None, num_classes=4, min_size=64, box_batch_size_per_image=8)
    with torch.no_grad():
        assert sum(model(images, targets).values()).isfinite()


def assert_as_pycocotools(recipe, file, image_dir):
    coco = pytest.importorskip("pycocotools.coco").COCO(file)
    items = recipe["read_coco"](file, image_dir)
    for (path, boxes, labels), entry in zip(items, coco.imgs.values(), strict=True):
        annotations = coco.loadAnns(coco.getAnnIds(entry["id"], iscrowd=False))
        annotations = [one for one in annotations if min(one["bbox"][2:]) > 0]
        expected = torch.tensor([one["bbox"] for one in annotations]).reshape(-1, 4).float()
        limits = torch.tensor([entry["width"], entry["height"]] * 2)
        assert path == image_dir / entry["file_name"]
        assert torch.allclose(boxes, box_convert(expected, "xywh", "xyxy").minimum(limits))
        assert labels == [one["category_id"] for one in annotations]
    return items


def test_the_sample_against_pycocotools(recipe):
    assert_as_pycocotools(recipe, locate("boxes") / "coco.json", locate("boxes") / "images")


def test_real_coco_against_pycocotools_and_written_again_as_yolo(recipe, real_data, tmp_path):
    images = real_data / "coco" / "images"
    items = assert_as_pycocotools(recipe, real_data / "coco" / "instances.json", images)
    for path, boxes, labels in items:
        with Image.open(path) as image:
            rows = box_convert(boxes, "xyxy", "cxcywh") / torch.tensor(image.size * 2)
        np.savetxt(tmp_path / f"{path.stem}.txt", np.column_stack([labels, rows]), "%g")
    again = recipe["read_yolo"](images, tmp_path)
    for first, second in zip(sorted(items), again, strict=True):
        assert torch.allclose(first[1], second[1], atol=0.01) and first[2] == second[2]


def test_real_voc_against_torchvision(recipe, real_data, tmp_path):
    folder = shutil.copytree(real_data / "voc", tmp_path / "VOCdevkit" / "VOC2012")
    stems = sorted(path.stem for path in (folder / "JPEGImages").iterdir())
    write(folder / "ImageSets" / "Main" / "train.txt", "\n".join(stems))
    items = recipe["read_voc"](folder)
    assert len(items) == 40
    for item, (_, target) in zip(items, VOCDetection(tmp_path), strict=True):
        objects = target["annotation"]["object"]
        assert corners(item) == [list(map(float, one["bndbox"].values())) for one in objects]
        assert item[2] == [one["name"] for one in objects]


def test_real_yolo_against_box_convert(recipe, real_data):
    items = recipe["read_yolo"](real_data / "yolo" / "images", real_data / "yolo" / "labels")
    assert len(items) == 10
    for path, boxes, labels in items:
        rows = torch.tensor(np.loadtxt(real_data / "yolo" / "labels" / f"{path.stem}.txt", ndmin=2))
        with Image.open(path) as image:
            expected = box_convert(rows[:, 1:], "cxcywh", "xyxy") * torch.tensor(image.size * 2)
        assert torch.allclose(boxes, expected.float(), atol=0.01)
        assert labels == rows[:, 0].tolist()
