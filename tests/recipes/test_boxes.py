"""Lesson 24's readers of COCO, VOC and YOLO files, and its Dataset."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.datasets import VOCDetection
from torchvision.ops import box_convert
from torchvision.transforms import v2

from helpers import locate

from ..notebooks.reading import LESSON_NUMBERED, cells_of
from .making import paste, save, save_turned, upright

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


def read_as(kind, recipe, folder, boxes, size=SIZE, **options):
    """Label images/a.jpg with these corners in one format, and read it back."""
    if kind == "coco":
        annotations = [{"bbox": [x1, y1, x2 - x1, y2 - y1]} for x1, y1, x2, y2 in boxes]
        file = coco_file(folder, annotations, size=size)
        return recipe["read_coco"](file, folder / "images", **options)
    if kind == "voc":
        write(folder / "Annotations" / "a.xml", voc_text(boxes, size))
        return recipe["read_voc"](folder, **options)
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


@pytest.fixture
def yolo(recipe, folder):
    def read(text, encoding="utf-8", **options):
        write(folder / "labels" / "a.txt", text, encoding)
        return recipe["read_yolo"](str(folder / "images"), str(folder / "labels"), **options)

    return read


def test_the_three_formats_of_the_sample_agree(recipe, capsys):
    sample = locate("boxes")
    coco = recipe["read_coco"](sample / "coco.json", sample / "images")
    assert "Crowds, left out: 1" in capsys.readouterr().out
    voc = recipe["read_voc"](sample)
    yolo = recipe["read_yolo"](sample / "images", sample / "labels")
    assert capsys.readouterr().out.count("Label files with no image, left out: 1") == 2
    assert type(coco) is list and len(coco) == 10
    assert (coco[1][2], voc[1][2], yolo[1][2]) == ([3, 18, 16], ["car", "dog", "bird"], [0, 2, 1])
    for by_coco, by_voc, by_yolo in zip(coco, voc, yolo, strict=True):
        assert by_coco[0] == by_voc[0] == by_yolo[0]
        assert corners(by_coco) == corners(by_yolo)
        assert torch.equal(by_voc[1], by_coco[1] + torch.tensor([1, 1, 0, 0]))


@pytest.mark.parametrize("kind", FORMATS)
def test_boxes_are_clipped_and_those_with_no_area_are_counted(kind, recipe, folder, capsys):
    flat, backwards, outside = [5, 5, 5, 9], [60, 50, 20, 10], [210, 10, 230, 20]
    boxes = [flat, [-10, 80, 220, 120], backwards, [1.5, 2.25, 30, 40], outside]
    [item] = read_as(kind, recipe, folder, boxes)
    assert corners(item) == [[0, 80, 200, 100], [1.5, 2.25, 30, 40]]
    said = capsys.readouterr().out
    assert "no area, left out: 3" in said and "clipped to the image: 1" in said


@pytest.mark.parametrize("kind", FORMATS)
def test_an_image_with_no_object_is_kept(kind, recipe, folder):
    [item] = read_as(kind, recipe, folder, [])
    assert corners(item) == item[2] == []


@pytest.mark.parametrize("kind", FORMATS)
def test_nan_is_refused(kind, recipe, folder):
    with pytest.raises(ValueError, match=r"a\.(jpg|txt)"):
        read_as(kind, recipe, folder, [[1, 2, float("nan"), 9]])


@pytest.mark.parametrize("kind", ["coco", "voc"])
def test_fractions_in_place_of_pixels_are_refused(kind, recipe, folder):
    with pytest.raises(ValueError, match="Multiply fractions"):
        read_as(kind, recipe, folder, [[0.1, 0.1, 0.5, 0.5]])


@pytest.mark.parametrize("kind", ["coco", "voc"])
def test_a_wrong_size_is_refused_and_a_size_of_zero_is_ignored(kind, recipe, folder):
    with pytest.raises(ValueError, match=r"a\.jpg is \(200, 100\).*\(40, 20\).*check_sizes=False"):
        read_as(kind, recipe, folder, [BOX], (40, 20))
    assert corners(read_as(kind, recipe, folder, [BOX], (40, 20), check_sizes=False)[0]) == [BOX]
    assert corners(read_as(kind, recipe, folder, [BOX], (0, 0))[0]) == [BOX]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_boxes_belong_to_the_upright_photo(kind, orientation, recipe, tmp_path, capsys):
    save_turned(tmp_path / "images" / "a.jpg", upright(SIZE), orientation)
    items = read_as(kind, recipe, tmp_path, [[110, 5, 190, 45]])
    assert "EXIF" in capsys.readouterr().out
    image, target = recipe["DetectionDataset"](items, items[0][2])[0]
    x1, y1, x2, y2 = target["boxes"][0].round().int().tolist()
    assert image[:, y1:y2, x1:x2].mean(dim=(1, 2)).round().tolist() == [0, 1, 0]


def test_a_turned_tiff_has_the_size_that_the_dataset_sees(recipe, tmp_path):
    path = save_turned(tmp_path / "images" / "a.tif", upright(SIZE))
    items = read_as("yolo", recipe, tmp_path, [BOX])
    assert items[0][0] == path and corners(items[0]) == [BOX]
    assert recipe["DetectionDataset"](items, [0])[0][0].shape == (3, 100, 200)


@pytest.mark.parametrize("kind", ["coco", "voc"])
def test_boxes_of_the_stored_photo_need_its_turn_removed(kind, recipe, tmp_path):
    path = save_turned(tmp_path / "images" / "a.jpg", upright((100, 200)))
    with pytest.raises(ValueError, match="without its EXIF turn"):
        read_as(kind, recipe, tmp_path, [BOX])
    with Image.open(path) as stored:
        pixels = np.array(stored)
    Image.fromarray(pixels).save(path)
    assert corners(read_as(kind, recipe, tmp_path, [BOX])[0]) == [BOX]


def test_coco_as_other_programs_write_it(recipe, folder, capsys):
    save(folder / "images" / "day 1" / "é.PNG", size=SIZE)
    save(folder / "images" / "unlisted.jpg")
    images = [{"id": "1"}, {"id": 0, "file_name": "day 1\\é.PNG"}, {"id": 2, "file_name": "x.jpg"}]
    annotations = [
        {"bbox": ["20", "10", "40", "40"], "iscrowd": "0", "category_id": 90},
        {"bbox": [20, 10, 40, 40], "image_id": 0, "iscrowd": False, "category_id": 0},
        {"bbox": [20, 10, 40, 40], "image_id": 2},
        {"bbox": [20, 10, 40, 40], "image_id": 99},
        {"segmentation": {"counts": "abc", "size": [100, 200]}, "iscrowd": 1},
    ]
    file = coco_file(folder, annotations, images)
    write(file, file.read_text(), "utf-8-sig")
    items = recipe["read_coco"](str(file), str(folder / "images"))
    assert [(item[0].name, corners(item), item[2]) for item in items] == [
        ("a.jpg", [BOX], [90]),
        ("é.PNG", [BOX], [0]),
    ]
    said = capsys.readouterr().out
    for note in ["no listed image, left out", "no file, left out", "Crowds, left out", "not read"]:
        assert f"{note}: 1" in said


@pytest.mark.parametrize("bbox", [{}, {"bbox": []}, {"bbox": None}, {"bbox": [0, 0, 0, 0]}])
def test_a_coco_polygon_gives_the_box_around_all_its_parts(bbox, recipe, folder):
    parts = [[20, 30, 25, 10, 30, 30], [50, 40, 60, 45, 55, 50]]
    file = coco_file(folder, [{"segmentation": parts} | bbox])
    assert corners(recipe["read_coco"](file, folder / "images")[0]) == [BOX]


@pytest.mark.parametrize(
    "annotation",
    [{}, {"bbox": [1, 2, 3, 4, 0.5]}, {"segmentation": {"counts": [5, 5], "size": [100, 200]}}],
)
def test_a_coco_annotation_with_no_box_is_named(annotation, recipe, folder):
    with pytest.raises(ValueError, match="Annotation 5 has no box"):
        recipe["read_coco"](coco_file(folder, [annotation]), folder / "images")


def test_coco_refuses_other_json_repeated_images_and_a_wrong_folder(recipe, folder):
    with pytest.raises(ValueError, match="needs images and annotations"):
        recipe["read_coco"](write(folder / "results.json", '[{"score": 1}]'), folder)
    for twin in [{"id": 2}, {"file_name": "b.jpg"}]:
        with pytest.raises(ValueError, match="share an id or a file_name"):
            recipe["read_coco"](coco_file(folder, [], [{}, twin]), folder / "images")
    file = coco_file(folder, [], [{"file_name": "images/a.jpg"}])
    with pytest.raises(FileNotFoundError, match="where file_name starts"):
        recipe["read_coco"](file, folder / "images")
    assert len(recipe["read_coco"](file, folder)) == 1


def test_coco_names_follow_the_ids_of_each_file(recipe, folder):
    annotations = [{"bbox": [20, 10, 40, 40], "category_id": one} for one in [7, "1"]]
    for first, second in [("cat", "dog"), ("dog", "cat")]:
        pairs = [(0, first), (1, second), (7, first)]  # Roboflow adds an unused category 0
        file = coco_file(folder, annotations, categories=[{"id": i, "name": n} for i, n in pairs])
        items = recipe["read_coco"](file, folder / "images", names=True)
        assert items[0][2] == [first, second]
    with pytest.raises(ValueError, match="names=True"):
        recipe["DetectionDataset"](recipe["read_coco"](file, folder / "images"), ["cat", "dog"])
    assert recipe["DetectionDataset"](items, ["cat", "dog"])[0][1]["labels"].tolist() == [2, 1]
    file = coco_file(folder, annotations[:1])
    with pytest.raises(ValueError, match=r"a\.jpg has no name.*names=False"):
        recipe["read_coco"](file, folder / "images", names=True)
    assert recipe["read_coco"](file, folder / "images", names=False)[0][2] == [7]


@pytest.mark.parametrize("angle", [0.0, 30.0, 0.5])
def test_boxes_rotated_in_cvat_are_counted(angle, recipe, folder, capsys):
    file = coco_file(folder, [{"bbox": [20, 10, 40, 40], "attributes": {"rotation": angle}}])
    extra = f"<attribute><name>rotation</name><value>{angle}</value></attribute>"
    write(folder / "Annotations" / "a.xml", voc_text(extra=f"<attributes>{extra}</attributes>"))
    for items in [recipe["read_coco"](file, folder / "images"), recipe["read_voc"](folder)]:
        assert corners(items[0]) == [BOX]
    assert capsys.readouterr().out.count("without their rotation: 1") == (2 if angle else 0)


def test_splits_that_are_read_together_are_counted(recipe, tmp_path, capsys):
    for split in ["train", "valid", "test"]:
        save(tmp_path / split / "a.jpg", size=SIZE)
        write(tmp_path / split / "a.xml", voc_text())
    assert len(recipe["read_voc"](tmp_path / "train")) == 1
    assert "Folders" not in capsys.readouterr().out
    assert len(recipe["read_voc"](tmp_path)) == 3
    assert "(keep your splits apart): 3 (first: test)" in capsys.readouterr().out


def test_one_xml_file_for_all_images_is_refused(recipe, folder):
    write(folder / "annotations.xml", "<annotations><image/></annotations>")
    with pytest.raises(FileNotFoundError, match="one XML file for each image"):
        recipe["read_voc"](folder)


def test_the_prose_chooses_a_voc_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stem in ["1", "12"]:
        save(tmp_path / "data" / "JPEGImages" / f"{stem}.jpg", size=SIZE)
        write(tmp_path / "data" / "Annotations" / f"{stem}.xml", voc_text())
    write(tmp_path / "data" / "ImageSets" / "Main" / "train.txt", "12\r\n")
    [prose] = [cell.source for cell in cells_of(LESSON_NUMBERED[24]) if "`stems = " in cell.source]
    read, keep = re.search(r"`(stems = .*?)`.*?`(.*?)`", prose).groups()
    names = paste(24)
    exec(f"items = read_voc('data')\n{read}\nkept = {keep}", names)
    assert [item[0].name for item in names["kept"]] == ["12.jpg"]


def test_voc_ignores_parts_and_masks_and_keeps_difficult_objects(recipe, tmp_path, capsys):
    image = save(tmp_path / "JPEGImages" / "a.JPG", size=SIZE)
    save(tmp_path / "SegmentationClass" / "a.png", size=SIZE)
    extra = f"<part><name>head</name>{bndbox([1, 1, 9, 9])}</part><difficult>1</difficult>"
    text = voc_text(name="\r\n  niño\r\n", extra=extra, size=("200.0", "100.0"))
    write(tmp_path / "Annotations" / "a.XML", text, "utf-8-sig")
    [item] = recipe["read_voc"](str(tmp_path))
    assert (item[0], corners(item), item[2]) == (image, [BOX], ["niño"])
    said = capsys.readouterr().out
    assert "difficult, kept: 1" in said and "SegmentationClass" in said


def test_voc_beside_the_images_in_subfolders(recipe, tmp_path):
    for name in ["cat", "dog"]:
        save(tmp_path / name / "1.jpg", size=SIZE)
        write(tmp_path / name / "1.xml", voc_text(name=name))
    write(tmp_path / "cat" / "._1.xml", "not XML")
    write(tmp_path / "__MACOSX" / "2.jpg", "not a picture")
    assert [item[2] for item in recipe["read_voc"](tmp_path)] == [["cat"], ["dog"]]


def test_voc_in_folders_of_other_names(recipe, folder):
    write(folder / "xml" / "a.xml", voc_text())
    with pytest.raises(FileNotFoundError, match="image_dir="):
        recipe["read_voc"](folder)
    assert corners(recipe["read_voc"](folder / "xml", image_dir=folder / "images")[0]) == [BOX]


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
    with pytest.raises(ValueError, match=r"Cannot read .*a\.xml"):
        recipe["read_voc"](folder)


def test_yolo_as_people_save_it(yolo):
    [item] = yolo(f"{YOLO_LINE} \r\n\r\n3.0\t2e-1  .3 0.2 0.4\r\n", "utf-8-sig")
    assert corners(item) == [BOX, BOX] and item[2] == [0, 3] and type(item[2][1]) is int


def test_yolo_pairs_by_the_whole_name_and_counts_the_rest(recipe, folder, yolo, capsys):
    for name in ["a.v2.PNG", "more/a.jpg", "unlabelled.jpg"]:
        save(folder / "images" / name, size=SIZE)
    for name, label in [("a.v2.txt", 1), ("more/a.TXT", 2), ("gone.txt", 3), ("lost.txt", 3)]:
        write(folder / "labels" / name, f"{label} 0.5 0.5 0.5 0.5")
    write(folder / "labels" / "classes.txt", "cat\ndog")
    assert [item[2] for item in yolo(YOLO_LINE)] == [[0], [1], [2], []]
    said = capsys.readouterr().out
    assert "no image, left out: 2" in said and "no label file, kept: 1" in said
    assert "not read: 1 (first: classes.txt)" in said


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("0 40 30 40 40", "not fractions"),
        ("cat 0.2 0.3 0.2 0.4", "only numbers"),
        ("0 0,2 0,3 0,2 0,4", "only numbers"),
        ("0.2 0.3 0.2 0.4 0", "a class number"),
        ("-1 0.2 0.3 0.2 0.4", "a class number"),
        ("0 0.2 0.3 0.2", "a class number"),
        (f"{YOLO_LINE} 0.93", "only five numbers"),  # a confidence
        (f"{YOLO_LINE} 0.2 0.2 2 0.25 0.3 1", "only five numbers"),  # keypoints
        ("0 0.1 0.1 0.3 0.2 0.2 0.5", "polygons=True"),
    ],
)
def test_a_yolo_line_that_is_no_box_is_named(line, advice, yolo):
    with pytest.raises(ValueError, match=rf"a\.txt has the line '{line}': .*{advice}"):
        yolo(f"{YOLO_LINE}\n{line}")


def test_yolo_polygons_on_request(yolo):
    [item] = yolo(f"1 0.1 0.1 0.3 0.2 0.2 0.5\n{YOLO_LINE}", polygons=True)
    assert corners(item) == [BOX, BOX] and item[2] == [1, 0]
    with pytest.raises(ValueError, match="pairs of numbers"):
        yolo(f"{YOLO_LINE} 0.93", polygons=True)


def test_yolo_refuses_utf_16_a_wrong_folder_and_two_images_of_one_name(recipe, folder, yolo):
    with pytest.raises(ValueError, match="save it as UTF-8"):
        yolo(YOLO_LINE, "utf-16")
    with pytest.raises(FileNotFoundError, match="two folders that match"):
        recipe["read_yolo"](folder, folder / "labels")
    save(folder / "images" / "a.png")
    with pytest.raises(ValueError, match=r"a\.jpg and .*a\.png share a name"):
        yolo(YOLO_LINE)


def test_the_dataset_numbers_from_one_list_and_refuses_other_labels(recipe, folder):
    items = [(folder / "images" / "a.jpg", torch.tensor([BOX, BOX]), [90, 0])]
    assert recipe["DetectionDataset"](items, [0, 5, 90])[0][1]["labels"].tolist() == [3, 1]
    with pytest.raises(ValueError, match="has the label 90"):
        recipe["DetectionDataset"](items, ["cat", "dog"])
    with pytest.raises(ValueError, match="repeated"):
        recipe["DetectionDataset"](items, [0, 90, 0])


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


def test_the_example_in_the_prose_feeds_a_detector(tmp_path, monkeypatch):
    from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn as detector

    for part in ["images", "labels"]:
        for split in ["train", "val"]:
            shutil.copytree(locate("boxes") / part, tmp_path / part / split)
    monkeypatch.chdir(tmp_path)
    [prose] = [
        cell.source for cell in cells_of(LESSON_NUMBERED[24]) if "train_items = " in cell.source
    ]
    names = paste(24)
    exec(re.search(r"```python\n(.*?)```", prose, re.DOTALL)[1], names)
    images, targets = names["collate_detection"](list(names["train_set"]))
    small = {"min_size": 64, "box_batch_size_per_image": 8}
    model = detector(weights_backbone=None, num_classes=len(names["classes"]) + 1, **small)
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
