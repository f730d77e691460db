import sys

import numpy as np
import pytest
from PIL import ExifTags, Image
from torch.utils.data import DataLoader

from helpers import CsvImages, DataError, locate


def dataset_of(path, **args):
    path.with_name("table.csv").write_text(f"file,label\n{path.name},0\n")
    return CsvImages(path.with_name("table.csv"), **args)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.new("L", (2, 2), 90), (90, 90, 90)),
        ("bit.png", Image.new("1", (2, 2), 1), (255, 255, 255)),
        ("palette.gif", Image.new("RGB", (2, 2), "red").convert("P"), (255, 0, 0)),
        ("cmyk.tif", Image.new("CMYK", (2, 2), (255, 0, 0, 0)), (0, 255, 255)),
        ("clear.png", Image.new("RGBA", (2, 2), (0, 0, 0, 0)), (255, 255, 255)),
        ("half.png", Image.new("LA", (2, 2), (0, 128)), (127, 127, 127)),
        ("deep.png", Image.fromarray(np.full((2, 2), 40000, np.uint16)), (156, 156, 156)),
    ],
)
def test_every_kind_comes_out_in_the_mode(name, image, expected, tmp_path):
    image.save(tmp_path / name)
    assert dataset_of(tmp_path / name)[0][0].getpixel((0, 0)) == expected
    assert dataset_of(tmp_path / name, mode="L")[0][0].mode == "L"


def test_exif_rotation_is_applied_whatever_the_file_is_called(tmp_path):
    stored, exif = Image.new("RGB", (4, 2)), Image.Exif()
    stored.putpixel((0, 0), (255, 0, 0))
    exif[ExifTags.Base.Orientation] = 6
    stored.save(tmp_path / "really-a-png.JPG", "PNG", exif=exif)
    image, _ = dataset_of(tmp_path / "really-a-png.JPG")[0]
    assert image.size == (2, 4) and image.getpixel((1, 0)) == (255, 0, 0)


@pytest.mark.parametrize(("length", "workers"), [(0, 0), (10, 0), (3000, 0), (3000, 1)])
def test_a_broken_file_is_named(length, workers, tmp_path):
    whole = (locate("photos") / "bird" / "IMG_0001.jpg").read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[:length])
    with pytest.raises(DataError, match="cut.jpg"):
        list(DataLoader(dataset_of(tmp_path / "cut.jpg"), num_workers=workers))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_pillows_pixel_limit_is_a_refusal(tmp_path, monkeypatch):
    Image.new("L", (11, 10)).save(tmp_path / "large.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(DataError, match="large.png.*100 pixels"):
        dataset_of(tmp_path / "large.png")[0]


def test_a_heic_photo_needs_its_plug_in(tmp_path, monkeypatch):
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    with pytest.raises(DataError, match="a.HEIC.*pillow-heif"):
        dataset_of(tmp_path / "a.HEIC")[0]
    monkeypatch.delitem(sys.modules, "pillow_heif")
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (64, 32))).save(tmp_path / "a.HEIC")
    assert dataset_of(tmp_path / "a.HEIC")[0][0].size == (64, 32)


@pytest.mark.parametrize(("dtype", "top", "factor"), [(np.uint16, 4095, 16), (np.int32, 255, 257)])
def test_dim_images_warn_once_and_the_advice_works(dtype, top, factor, tmp_path):
    values, path = np.array([[0, top]], dtype), tmp_path / "dim.tif"
    Image.fromarray(values).save(path)
    dataset = dataset_of(path, mode="L")
    with pytest.warns(UserWarning, match=f"dim.tif.*{factor}") as caught:
        assert dataset[0] == dataset[0]
    assert len(caught) == 1
    Image.fromarray(values * factor).save(path)
    assert dataset[0][0].getextrema() == (0, 255)


@pytest.mark.parametrize("value", [np.float32(0.5), np.int32(-1), np.int32(65536)])
def test_values_with_no_fixed_range_are_refused(value, tmp_path):
    Image.fromarray(np.full((2, 2), value)).save(tmp_path / "deep.tif")
    with pytest.raises(DataError, match="deep.tif"):
        dataset_of(tmp_path / "deep.tif")[0]
