"""Lesson 23's recipes, on masks as people save them."""

import multiprocessing
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import torch
from PIL import Image, ImageChops
from torch.nn.functional import cross_entropy

from helpers import locate

from .making import paste, save, save_16_bit, save_turned, sources

CLASSES = np.array([[0, 1], [2, 0], [1, 1]], np.uint8).repeat(8, axis=0).repeat(8, axis=1)
COLOURS = np.array([(0, 0, 0), (128, 0, 0), (128, 128, 0)], np.uint8)


@pytest.fixture(scope="module")
def pair_masks():
    return paste(23)["pair_masks"]


@pytest.fixture(scope="module")
def mask_loader():
    return paste(23)["mask_loader"]


def files(folder, *names):
    for name in names:
        save(folder / name)
    return folder / "images", folder / "masks"


def names_of(pairs, folder):
    return [tuple(path.relative_to(folder).as_posix() for path in pair) for pair in pairs]


def pair_with(folder, mask, name="a.png"):
    mask.save(folder / name)
    return save(folder / f"photo_{name}.jpg", size=mask.size), folder / name


def with_palette(values, colours):
    mask = Image.fromarray(values)
    mask.putpalette(np.ravel(colours).tolist())
    return mask


def targets_of(mask_loader, pairs, *values, size=CLASSES.shape, **options):
    loader = mask_loader(pairs, *values, train=False, size=size, **options)
    return torch.cat([targets for _, targets in loader]).numpy()


def test_the_sample_is_paired_by_name(pair_masks):
    folder = locate("masks")
    pairs = pair_masks(str(folder / "images"), str(folder / "masks"), mask_suffix="_mask")
    assert len(pairs) == 48
    assert all(mask.name == f"{image.stem}_mask.png" for image, mask in pairs)


def test_subfolders_dots_capitals_and_clutter(pair_masks, tmp_path, capsys):
    names = ["x/a.1.JPG", "x/a.2.jpeg", "y/a.1.tif"]
    expected = [(f"images/{name}", f"masks/{name[:5]}.PNG") for name in names]
    folders = files(tmp_path, *sum(expected, ()), "images/._a.jpg", "masks/__MACOSX/b.png")
    (tmp_path / "masks" / "notes.txt").touch()
    assert names_of(pair_masks(*folders), tmp_path) == expected
    said = capsys.readouterr().out
    assert "Skipped 1 files" in said and "notes.txt" in said and "['x', 'y']" in said


def test_unpaired_files_are_named_and_can_be_left_out(pair_masks, tmp_path, capsys):
    alone = [f"images/photo{number}.jpg" for number in range(12)] + ["masks/lost.png"]
    folders = files(tmp_path, "images/a.jpg", "masks/a.png", *alone)
    with pytest.raises(ValueError, match="skip_unpaired=True") as caught:
        pair_masks(*folders)
    pairs = pair_masks(*folders, skip_unpaired=True)
    assert names_of(pairs, tmp_path) == [("images/a.jpg", "masks/a.png")]
    for text in (str(caught.value), capsys.readouterr().out):
        assert all(str(tmp_path / name) in text for name in alone)


def test_many_unpaired_photos_are_counted_and_hide_no_lost_mask(pair_masks, tmp_path, capsys):
    alone = [f"images/photo{number}.jpg" for number in range(100)] + ["masks/lost.png"]
    folders = files(tmp_path, "images/a.jpg", "masks/a.png", *alone)
    with pytest.raises(ValueError) as caught:
        pair_masks(*folders)
    pair_masks(*folders, skip_unpaired=True)
    for text in (str(caught.value), capsys.readouterr().out):
        assert "101 unpaired" in text and text.count("No mask") == 20 and "lost.png" in text


@pytest.mark.parametrize("masks", ["images", "masks"])
def test_a_second_mask_is_refused_until_it_is_merged(pair_masks, mask_loader, tmp_path, masks):
    folders = save(tmp_path / "images/a (1).png", size=(16, 24)).parent, tmp_path / masks
    first, second = (save(folders[1] / f"a (1)_mask{end}.png") for end in ("", "_1"))
    Image.fromarray(CLASSES == 1).save(first)
    Image.fromarray(CLASSES == 2).save(second)
    with pytest.raises(ValueError, match="_mask_1.png may be a second mask"):
        pair_masks(*folders, mask_suffix="_mask", skip_unpaired=True)
    ImageChops.lighter(Image.open(first), Image.open(second)).save(first)
    second.rename(tmp_path / second.name)
    pairs = pair_masks(*folders, mask_suffix="_mask")
    assert np.array_equal(targets_of(mask_loader, pairs, [0, 255])[0], CLASSES > 0)


def test_numbered_names_are_not_second_masks(pair_masks, tmp_path):
    files(tmp_path, "a.png", "a_mask.png", "a_1.png", "a_1_mask.png", "_1.png", "_1_mask.png")
    assert len(pair_masks(tmp_path, tmp_path, mask_suffix="_mask")) == 3


def test_suffixes_are_asked_for_and_other_pictures_are_counted(pair_masks, tmp_path, capsys):
    pair = ("images/ulm/1_leftImg8bit.png", "masks/ulm/1_gtFine_labelIds.png")
    folders = files(tmp_path, *pair, "masks/ulm/1_gtFine_color.png")
    with pytest.raises(ValueError, match="Found 0 pairs.*image_suffix=.*mask_suffix="):
        pair_masks(*folders, skip_unpaired=True)
    pairs = pair_masks(*folders, image_suffix="_leftImg8bit", mask_suffix="_gtFine_labelIds")
    assert names_of(pairs, tmp_path) == [pair]
    assert "1_gtFine_color.png" in capsys.readouterr().out


def test_one_folder_for_both(pair_masks, tmp_path):
    files(tmp_path, "a.tif", "a_mask.tif")
    with pytest.raises(ValueError, match="mask_suffix="):
        pair_masks(tmp_path, tmp_path)
    pairs = pair_masks(tmp_path, tmp_path, mask_suffix="_mask")
    assert names_of(pairs, tmp_path) == [("a.tif", "a_mask.tif")]


def test_masks_inside_the_folder_of_images(pair_masks, tmp_path):
    files(tmp_path, "a.jpg", "masks/a.png")
    assert names_of(pair_masks(tmp_path, tmp_path / "masks"), tmp_path) == [
        ("a.jpg", "masks/a.png")
    ]


@pytest.mark.parametrize("twin", ["images/a.png", "masks/a.tif"])
def test_two_files_of_one_stem(pair_masks, tmp_path, twin):
    folders = files(tmp_path, "images/a.jpg", "masks/a.png", twin)
    with pytest.raises(ValueError, match="have one name") as caught:
        pair_masks(*folders, skip_unpaired=True)
    assert str(tmp_path / twin) in str(caught.value)


RGBA = np.array([(0, 0, 0, 0), (0, 0, 0, 255), (255, 0, 0, 128)], np.uint8)
STORED = {  # the mask, and the values that stand for classes 0, 1 and 2
    "grey.png": (Image.fromarray(CLASSES), range(3)),
    "steps.bmp": (Image.fromarray(CLASSES * 127), np.array([0, 127, 254])),
    "palette.png": (with_palette(CLASSES, COLOURS), range(3)),
    "palette.gif": (with_palette(CLASSES, COLOURS), range(3)),
    "grey_as_rgb.png": (Image.fromarray(CLASSES).convert("RGB"), range(3)),
    "opaque.png": (Image.fromarray(CLASSES).convert("LA"), range(3)),
    "colours.png": (Image.fromarray(COLOURS[CLASSES]), COLOURS.tolist()),
    "opaque_colours.png": (Image.fromarray(COLOURS[CLASSES]).convert("RGBA"), COLOURS),
    "transparent.png": (Image.fromarray(RGBA[CLASSES]), [(0, 0, 0, 0), 0, (255, 0, 0, 128)]),
    "16_bits.png": (Image.fromarray(CLASSES.astype("u2") * 30000), [0, 30000, 60000]),
    "big_endian.tif": (Image.fromarray((CLASSES * np.uint16(300)).astype(">u2")), [0, 300, 600]),
    "negative.tif": (Image.fromarray(-CLASSES.astype("i4")), [0, -1, -2]),
    "floats.tif": (Image.fromarray(CLASSES.astype("f4")), range(3)),
}


@pytest.mark.parametrize("name", STORED)
def test_each_kind_of_mask_gives_the_same_classes(mask_loader, tmp_path, name):
    mask, values = STORED[name]
    pairs = [pair_with(tmp_path, mask, name)]
    with pytest.raises(ValueError, match="3 values that you did not name") as caught:
        mask_loader(pairs, train=False)
    listed = eval(str(caught.value).split(": ")[1].split(". List")[0])
    assert set(targets_of(mask_loader, pairs, listed).flat) == {0, 1, 2}
    assert np.array_equal(targets_of(mask_loader, pairs, values)[0], CLASSES)


@pytest.mark.parametrize("mode", ["L", "1", "RGB"])
def test_255_means_what_the_caller_says(mask_loader, tmp_path, mode, capsys):
    is_white = CLASSES == 1
    pairs = [pair_with(tmp_path, Image.fromarray(is_white).convert(mode))]
    with pytest.raises(ValueError, match=r"\[255\].*255 can be either"):
        mask_loader(pairs, range(2), train=False)
    assert np.array_equal(targets_of(mask_loader, pairs, [0, 255])[0], is_white)
    assert "50.0% hold 255, which is class 1" in capsys.readouterr().out
    assert np.array_equal(targets_of(mask_loader, pairs, [0, 1], [255])[0], is_white * -100)
    said = capsys.readouterr().out
    assert " 0.0% hold 1, which is class 1" in said and "[255], which is ignored" in said
    with pytest.raises(ValueError, match="only once"):
        mask_loader(pairs, [0, 255], [255], train=False)


def test_a_black_and_white_gif_holds_palette_numbers(mask_loader, tmp_path):
    mask = with_palette((CLASSES == 1).astype(np.uint8), [0, 0, 0, 255, 255, 255])
    pairs = [pair_with(tmp_path, mask, "a.gif")]
    assert np.array_equal(targets_of(mask_loader, pairs, [0, 1])[0], CLASSES == 1)


@pytest.mark.parametrize("values", [[{0: 2, 1: 1, 2: 0}], [{2, 1, 0}], [3], [range(3), 255]])
def test_values_that_are_no_list_are_refused(mask_loader, tmp_path, values):
    with pytest.raises(TypeError, match="Give lists"):
        mask_loader([pair_with(tmp_path, Image.fromarray(CLASSES))], *values, train=False)


def test_jpeg_masks_are_refused_and_the_advised_conversion_works(mask_loader, tmp_path):
    image, jpeg = pair_with(tmp_path, Image.fromarray(CLASSES == 1).convert("RGB"), "a.jpg")
    renamed = jpeg.rename(tmp_path / "really_a_jpeg.png")
    with pytest.raises(ValueError, match="really_a_jpeg.png: JPEG changes") as caught:
        mask_loader([(image, renamed)], [0, 255], train=False)
    copy = eval(
        str(caught.value).splitlines()[0].split("PNG: ")[1], {"Image": Image, "path": renamed}
    )
    pairs = [pair_with(tmp_path, copy)]
    assert np.array_equal(targets_of(mask_loader, pairs, [0, 255])[0], CLASSES == 1)


def test_16_bit_colours_are_refused_since_pillow_would_cut_them(mask_loader, tmp_path):
    header = b"IHDR" + struct.pack(">2I5B", 1, 1, 16, 2, 0, 0, 0)
    pixel = b"IDAT" + zlib.compress(struct.pack(">B3H", 0, 1, 1, 1))
    contents = b"\x89PNG\r\n\x1a\n"
    for chunk in (header, pixel, b"IEND"):
        contents += (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    image, mask = pair_with(tmp_path, Image.new("L", (1, 1)))
    mask.write_bytes(contents)
    with pytest.raises(ValueError, match="a.png as 16-bit grey"):
        mask_loader([(image, mask)], range(2), train=False)


def test_blended_edges_can_be_ignored(mask_loader, tmp_path):
    mask = Image.fromarray(CLASSES == 1).convert("L").resize((32, 48))
    pairs = [pair_with(tmp_path, mask)]
    with pytest.raises(ValueError, match="blended: ignore those"):
        mask_loader(pairs, [0, 255], train=False)
    target = targets_of(mask_loader, pairs, [0, 255], range(1, 255), size=(48, 32))[0]
    assert np.array_equal(target == -100, np.array(mask) % 255 != 0)


def test_palettes_that_disagree_and_both_pieces_of_advice(mask_loader, tmp_path):
    masks = [with_palette(CLASSES, COLOURS), with_palette(2 - CLASSES, COLOURS[::-1])]

    def pairs(change):
        return [pair_with(tmp_path, change(one), f"{at}.png") for at, one in enumerate(masks)]

    with pytest.raises(ValueError, match=r"1\.png: Earlier masks give . another colour"):
        mask_loader(pairs(lambda mask: mask), range(3), train=False)
    by_colour = targets_of(mask_loader, pairs(lambda mask: mask.convert("RGB")), COLOURS)
    assert np.array_equal(by_colour, [CLASSES, CLASSES])
    plain = pairs(lambda mask: Image.fromarray(np.array(mask)))
    assert np.array_equal(targets_of(mask_loader, plain, range(3)), [CLASSES, 2 - CLASSES])


def test_every_faulty_pair_is_named(mask_loader, tmp_path):
    image, mask = pair_with(tmp_path, Image.fromarray(CLASSES))
    (tmp_path / "cut.png").write_bytes(mask.read_bytes()[:50])
    page = Image.fromarray(CLASSES)
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    noise = np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)
    faulty = {
        "(16, 24), but the mask is (12, 8)": (image, save(tmp_path / "small.png")),
        "(16, 24), but the mask is (24, 16)": (image, save(tmp_path / "wide.png", size=(24, 16))),
        "cut.png": (image, tmp_path / "cut.png"),
        "gone.png": (image, tmp_path / "gone.png"),
        "several pages": (image, tmp_path / "stack.tif"),
        "16 or 32 bits": (save_16_bit(tmp_path / "scan.png"), mask),
        "Is it a photo?": pair_with(tmp_path, Image.fromarray(noise), "noise.png"),
    }
    with pytest.raises(ValueError, match="7 of 8 pairs are faulty") as caught:
        mask_loader([*faulty.values(), (image, mask)], range(3), train=True)
    for line, (words, pair) in zip(str(caught.value).splitlines(), faulty.items(), strict=False):
        assert words in line and str(pair[1]) in line
    with pytest.raises(ValueError, match="no pairs"):
        mask_loader([], range(3), train=True)


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
@pytest.mark.parametrize("apply_exif", [True, False])
def test_a_rotated_photo_is_asked_about(mask_loader, tmp_path, orientation, apply_exif):
    photo = Image.fromarray(CLASSES * 100)
    path = save_turned(tmp_path / "photo.jpg", photo, orientation)
    drawn_on = np.array(photo if apply_exif else Image.open(path))
    mask = Image.fromarray((drawn_on / 100).round().astype(np.uint8))
    pairs = [(path, pair_with(tmp_path, mask)[1])]
    with pytest.raises(ValueError, match="photo.jpg has an EXIF rotation. Pass apply_exif="):
        mask_loader(pairs, range(3), train=False)
    loader = mask_loader(pairs, range(3), train=False, size=drawn_on.shape, apply_exif=apply_exif)
    image, target = loader.dataset[0]
    assert torch.equal(((image[0] * 0.229 + 0.485) * 2.55).round().long(), target)


def test_training_moves_both_together_and_invents_no_class(mask_loader, tmp_path):
    values = (CLASSES == 1).astype(np.uint8).repeat(5, axis=0).repeat(5, axis=1) * 3
    image_path, mask_path = pair_with(tmp_path, Image.fromarray(values))
    Image.fromarray(values * 85).save(image_path)
    loader = mask_loader([(image_path, mask_path)] * 17, range(4), train=True, size=64)
    batches = list(loader)
    assert [len(images) for images, _ in batches] == [8, 8]  # no last batch of one
    for images, targets in batches:
        assert images.shape == (8, 3, 64, 64) and targets.unique().tolist() == [0, 3]
        assert ((images[:, 0] > 0) == (targets == 3)).float().mean() > 0.96
        assert len(targets.unique(dim=0)) > 1
    assert len(mask_loader([(image_path, mask_path)], range(4), train=True)) == 1


def test_the_seed_fixes_the_order_and_the_global_generator_is_left_alone(pair_masks, mask_loader):
    folder = locate("masks")
    pairs = pair_masks(folder / "images", folder / "bird_masks", mask_suffix="_mask")[:9]
    state = torch.get_rng_state()
    loaders = [mask_loader(pairs, [0, 255], train=True, seed=seed) for seed in (0, 0, 1)]
    first, again, other = (list(loader.sampler) for loader in loaders)
    assert first == again != other
    assert len(targets_of(mask_loader, pairs, [0, 255])) == 9
    assert torch.equal(state, torch.get_rng_state())


def test_spawned_workers_are_refused_in_a_cell(mask_loader, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: "spawn")
    with pytest.raises(RuntimeError, match="Save it as masks.py"):
        mask_loader([], train=True, num_workers=2)


SPAWNING = """
import multiprocessing
from masks import mask_loader

multiprocessing.set_start_method("spawn", force=True)
loader = mask_loader([("photo_a.png.jpg", "a.png")], range(3), train=False, num_workers=1)
assert next(iter(loader))[1].unique().tolist() == [0, 1, 2]
"""


@pytest.mark.slow
def test_spawned_workers_run_from_a_module(tmp_path):
    pair_with(tmp_path, Image.fromarray(CLASSES))
    (tmp_path / "masks.py").write_text(sources(23)[1], encoding="utf-8")
    subprocess.run([sys.executable, "-c", SPAWNING], cwd=tmp_path, check=True, timeout=300)


def test_real_street_scenes(pair_masks, mask_loader, real_data):
    pairs = pair_masks(real_data / "masks" / "images", real_data / "masks" / "masks")
    assert len(pairs) == 6
    with pytest.raises(ValueError, match=r"did not name: \[11\]"):  # CamVid's unlabelled pixels
        mask_loader(pairs, range(11), [255], train=True)
    stored = np.stack([np.array(Image.open(mask)) for _, mask in pairs]).astype(np.int64)
    targets = targets_of(mask_loader, pairs, range(11), [11], size=(360, 480))
    assert np.array_equal(targets, np.where(stored == 11, -100, stored))

    torch.manual_seed(0)
    loader = mask_loader(pairs, range(11), [11], train=True, size=(45, 60))
    model = torch.nn.Conv2d(3, 11, 3, padding=1)
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.05), []
    for _ in range(10):
        images, targets = next(iter(loader))
        losses.append(cross_entropy(model(images), targets))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.7 * losses[0]
