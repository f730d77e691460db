import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import nbformat
import pytest

import helpers

from .notebooks.reading import LESSON_NUMBERED, LESSONS, ROOT, cells_of, tagged
from .test_errors_page import QUOTED

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads, self.text = set(), [], [], ""
        self.alts = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        # The audit's thumbnails are not figures: each stands beside the name of its file.
        if tag == "img" and not attributes["src"].startswith("data:"):
            self.alts.append(attributes.get("alt") or "")
        if address := attributes.get("href") or attributes.get("src"):
            (self.links if tag == "a" else self.loads).append(urlsplit(address))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site").resolve()
    subprocess.run([sys.executable, ROOT / "docs" / "build_site.py", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def pages(site):
    return {path: Page(path) for path in site.rglob("*.html")}


def test_internal_links_lead_somewhere_and_nothing_is_loaded_from_outside(pages):
    for path, page in pages.items():
        assert not [address for address in page.loads if address.netloc], path
        for address in (one for one in page.links + page.loads if not one.scheme):
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert target.is_file() and target.suffix not in (".ipynb", ".md"), (path, address)
            assert not address.fragment or address.fragment in pages[target].ids, (path, address)


def test_every_lesson_is_there_with_its_pictures_and_its_recipe_is_on_the_sheet(site, pages):
    sheet = pages[site / "recipes.html"].text
    for lesson in LESSONS:
        cells = cells_of(lesson)
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        loads = pages[site / "notebooks" / f"{lesson.stem}.html"].loads
        drawn = [address for address in loads if address.path.endswith(".png")]
        plots = sum("image/png" in output.get("data", {}) for output in outputs)
        assert len(drawn) >= plots + sum(len(cell.get("attachments", {})) for cell in cells)
        for at in tagged(cells, "recipe"):
            assert cells[at].metadata.task in sheet and cells[at].source in sheet


def test_every_picture_has_a_sentence_and_each_figure_has_its_own(site, pages):
    for path, page in pages.items():
        for alt in page.alts:
            assert len(alt.split()) >= 3, (path, alt)
            assert not re.search(r"[0-9a-f]{32}|^\S+\.(png|jpe?g)$|_images/", alt), (path, alt)
    for lesson in LESSONS:
        written = [alt for cell in cells_of(lesson) for alt in cell.metadata.get("alt", [])]
        shown = pages[site / "notebooks" / f"{lesson.stem}.html"].alts
        assert [alt for alt in shown if alt in written] == written, lesson.name


def test_alternative_text_is_escaped_and_a_figure_without_it_fails_the_build(tmp_path):
    outputs = [
        output for cell in cells_of(LESSON_NUMBERED[1]) for output in cell.get("outputs", [])
    ]
    figure = next(output for output in outputs if "image/png" in output.get("data", {}))
    sentences = ['A "cat" <b>&amp;</b> a dog.', "The same again."]
    cells = [nbformat.v4.new_markdown_cell("# Title")] + [
        nbformat.v4.new_code_cell("draw()", outputs=[figure] * 2, metadata=metadata)
        for metadata in ({"alt": sentences}, {}, {"alt": sentences[:1]}, {"alt": ["One.", " "]})
    ]
    (tmp_path / "source" / "docs").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "source" / "index.ipynb")
    (tmp_path / "source" / "docs" / "errors.md").write_text("---\norphan: true\n---\n# Errors")
    settings = ["-C", "-Dextensions=myst_nb,site_hooks", "-Dnb_execution_mode=off"]
    built = subprocess.run(
        [sys.executable, "-m", "sphinx", "-W", "-q", *settings, "source", "html"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT / "docs")},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert built.returncode != 0
    assert re.findall(r"index.ipynb, cell (\d) .* `alt` must be", built.stderr) == ["2", "3", "4"]
    assert Page(tmp_path / "html" / "index.html").alts[:2] == sentences


def test_the_contents_lead_to_the_glossary_the_cheat_sheet_and_the_project(site, pages):
    links = list(dict.fromkeys(link.path for link in pages[site / "search.html"].links))
    assert {"docs/glossary.html", "docs/cheatsheet.html"} <= set(links)
    lessons = [link for link in links if link.startswith("notebooks/")]
    assert lessons == [f"notebooks/{lesson.stem}.html" for lesson in LESSONS]


def test_the_reference_has_every_docstring(site, pages):
    page = pages[site / "reference.html"]
    assert {f"helpers.{name}" for name in helpers.__all__} <= page.ids
    assert "Whether each epoch has a new order." in page.text


def test_search_and_copy_work_in_a_browser(site, server, browser_page):
    (server.folder / "site").symlink_to(site)
    browser_page.goto(f"{server.url}/site/search.html?q=WeightedRandomSampler")
    browser_page.locator("ul.search a", has_text="Samplers").first.wait_for()
    browser_page.goto(f"{server.url}/site/recipes.html")
    browser_page.get_by_role("link", name="I have a CSV and a folder").first.click()
    browser_page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    browser_page.locator("section#recipe-04 button.copybtn").first.click()
    cells = cells_of(LESSON_NUMBERED[4])
    copied = browser_page.evaluate("navigator.clipboard.readText()")
    assert re.sub("\r", "", copied).strip() == cells[tagged(cells, "recipe")[0]].source


def search(page, site, query):
    """Paste into the search box of the site, opened as files, and return the hits."""
    if not page.url.startswith((site / "search.html").as_uri()):
        page.goto((site / "search.html").as_uri())
    box = page.locator("input.sidebar-search")
    box.fill(query)
    with page.expect_navigation():
        box.press("Enter")
    page.get_by_role("heading", name="Search Results").wait_for()
    return page.locator("ul.search > li > a")


def address_of(title):
    return "docs/errors.html#" + re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


def test_each_error_line_finds_its_entry_first(site, browser_page):
    search(browser_page, site, "batch")
    # What the search box calls. A new page for each line would take minutes.
    best = "line => Search._performSearch(...Search._parseQuery(line)).at(-1)"
    for title, lines in QUOTED.items():
        for line in lines:
            page, _, anchor, *_ = browser_page.evaluate(best, line)
            assert f"{page}.html{anchor}" == address_of(title), line


def test_an_error_line_opens_at_its_entry(site, browser_page):
    for lines in [lines for lines in QUOTED.values() if lines][::10]:
        first = search(browser_page, site, lines[-1]).first
        with browser_page.expect_navigation():
            first.click()
        assert lines[-1] in browser_page.locator("section:target").inner_text()
        browser_page.wait_for_function(
            "Math.abs(document.querySelector(':target').getBoundingClientRect().top) < 100"
        )


OTHER_PEOPLES = {
    "Items of different shapes": [
        "RuntimeError: stack expects each tensor to be equal size, but got [3, 375, 500] at entry 0"
        " and [4, 1080, 1920] at entry 17",
        "stack expects each tensor",
    ],
    "A pandas column": ["KeyError: 48213", "KeyError: np.int64(7)"],
    "A wrong column name": ["KeyError: 'image_id'"],
    "A table saved by Excel": [
        "UnicodeDecodeError: 'utf-8' codec can't decode byte 0x92 in position 1883: invalid start"
        " byte"
    ],
    "The wrong channels": [
        "RuntimeError: Given groups=1, weight of size [32, 3, 3, 3], expected input[16, 224, 224,"
        " 3] to have 3 channels, but got 224 channels instead"
    ],
    "Workers in a container": [
        "RuntimeError: unable to write to file </torch_18692_1954506624>: No space left on device"
    ],
    "Unpickling CIFAR": [
        "UnicodeDecodeError: 'ascii' codec can't decode byte 0x8b in position 6: ordinal not in"
        " range(128)"
    ],
    "An error inside a worker": ["TypeError: Caught TypeError in DataLoader worker process 3."],
    "A worker exited": ["RuntimeError: DataLoader worker (pid(s) 80, 81, 82) exited unexpectedly"],
    "A Dataset defined in a notebook": [
        "AttributeError: Can't get attribute 'XrayScans' on <module '__main__' (built-in)>",
        "AttributeError: Can't get attribute 'Birds' on <module '__main__' (<class"
        " '_frozen_importlib.BuiltinImporter'>)>",
        "AttributeError: module '__main__' has no attribute 'XrayScans'",
    ],
    "A lambda": ["AttributeError: Can't get local object 'Birds.__init__.<locals>.<lambda>'"],
    "A zip file": ["BadZipFile: Bad CRC-32 for file 'IMG_2231.jpg'"],
    "The GPU's memory": [
        "OutOfMemoryError: CUDA out of memory. Tried to allocate 98.00 MiB. GPU 1 has a total"
        " capacity of 14.74 GiB of which 20.12 MiB is free. Process 4012 has 14.72 GiB memory in"
        " use.",
        "CUDA out of memory",
        "torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.53 GiB (GPU 0; 4.00"
        " GiB total capacity; 2.87 GiB already allocated; 0 bytes free; 2.91 GiB reserved in total"
        " by PyTorch) If reserved memory is >> allocated memory try setting max_split_size_mb",
    ],
    "The model and the batch": [
        "RuntimeError: Expected all tensors to be on the same device, but got target is on cpu,"
        " different from other tensors on cuda:1 (when checking argument in method"
        " wrapper_CUDA_nll_loss_forward)"
    ],
    "Calling `.next()`": [
        "AttributeError: '_MultiProcessingDataLoaderIter' object has no attribute 'next'"
    ],
    "A tensor given": ["TypeError: Invalid shape (16, 3, 224, 224) for image data"],
    "A file that is not an image": [
        r"UnidentifiedImageError: cannot identify image file 'C:\\Users\\Zoë\\My Photos\\._1.jpg'",
        "PIL.UnidentifiedImageError: cannot identify image file <_io.BytesIO object at 0x7f3a2c>",
    ],
    "A truncated JPEG": ["OSError: image file is truncated"],
    "A Pillow image": [
        "TypeError: default_collate: batch must contain tensors, numpy arrays, numbers, dicts or"
        " lists; found <class '__main__.Patient'>"
    ],
    "A `float64` batch": [
        "RuntimeError: Input type (unsigned char) and bias type (float) should be the same",
        "RuntimeError: mat1 and mat2 must have the same dtype, but got Byte and Float",
    ],
    "Labels left as text": ["AttributeError: 'str' object has no attribute 'to'"],
    "A last batch of one": [
        "ValueError: Expected more than 1 value per channel when training, got input size"
        " torch.Size([1, 512, 1, 1])"
    ],
    "A label beyond": [
        "IndexError: Target 200 is out of bounds.",
        "IndexError: Target -1 is out of bounds.",
        "RuntimeError: CUDA error: device-side assert triggered CUDA kernel errors might be"
        " asynchronously reported at some other API call, so the stacktrace below might be wrong",
        'Traceback (most recent call last): File "/home/me/train.py", line 40, in <module> loss ='
        " criterion(model(images), labels) IndexError: Target 5 is out of bounds.",
    ],
    "`ImageFolder` on a flat": [
        r"FileNotFoundError: Couldn't find any class folder in D:\My thesis data\no such set\test."
    ],
    "An extra or empty folder": [
        "FileNotFoundError: Found no valid file for the classes __MACOSX, golden retriever, labels."
        " Supported extensions are: .jpg, .jpeg, .png, .ppm, .bmp, .pgm, .tif, .tiff, .webp"
    ],
    "A file is not where": [
        "FileNotFoundError: [Errno 2] No such file or directory: '/content/My Drive/猫/1.jpg'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'labels.csv'",
        r"FileNotFoundError: [WinError 3] The system cannot find the path specified: 'D:\\My set'",
    ],
}


def test_a_line_is_found_with_the_readers_own_numbers_paths_and_names(site, browser_page):
    for start, lines in OTHER_PEOPLES.items():
        (title,) = [title for title in QUOTED if title.startswith(start)]
        for line in lines:
            first = search(browser_page, site, line).first
            assert first.get_attribute("href") == address_of(title), line


def test_other_searches_are_left_to_sphinx(site, browser_page):
    for query, expected in [
        ("augmentation", "notebooks/08_augmentation.html"),
        ("shuffle", "notebooks/03_batching_and_shuffling.html"),
        ("learning rate", "docs/glossary.html#learning-rate"),
        ("pad a batch of sequences", "notebooks/21_padding_and_collate.html"),
        ("AttributeError: 'NoneType' object has no attribute 'qzx'", None),
        ("?!", None),
    ]:
        hits = [hit.get_attribute("href") for hit in search(browser_page, site, query).all()]
        assert expected in hits if expected else not hits, (query, hits)
        assert not [hit for hit in hits if hit.startswith("docs/errors.html#")], query


def test_a_search_with_no_result_points_to_the_errors_page(site, browser_page):
    pointer = browser_page.locator("#search-results > p > a[href='docs/errors.html']")
    assert search(browser_page, site, "ZeroDivisionError: qzx").count() == 0
    assert pointer.is_visible()
    assert search(browser_page, site, "leak").count() > 0 and pointer.count() == 0


def test_a_recipes_title_finds_it_first(site, browser_page):
    for number in (4, 10, 26):
        cells = cells_of(LESSON_NUMBERED[number])
        first = search(browser_page, site, cells[tagged(cells, "recipe")[0]].metadata.task).first
        assert first.get_attribute("href").startswith("recipes.html#")


@pytest.fixture
def phone(browser_page):
    screen = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
    return browser_page.context.browser.new_page(**screen)


def test_every_page_fits_a_phone_and_shows_its_copy_buttons(pages, phone):
    too_wide = {}
    for path in pages:
        phone.goto(path.as_uri())
        phone.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        if (width := phone.evaluate("document.documentElement.scrollWidth")) > 390:
            too_wide[path.name] = width
        buttons = phone.locator("button.copybtn")
        assert buttons.count() or path.parent.name != "notebooks", path
        assert buttons.evaluate_all("all => all.every(one => getComputedStyle(one).opacity == 1)")
        pictures = phone.locator("article img:not([src^='data:'])")
        assert pictures.evaluate_all("all => all.every(one => one.parentNode.href == one.src)")
    assert not too_wide


@pytest.mark.parametrize("kind", [".cell_output img", "p > a > img"], ids=["plot", "diagram"])
def test_a_tap_shows_a_picture_at_full_size_and_another_shrinks_it(site, phone, kind):
    phone.goto((site / "notebooks" / "03_batching_and_shuffling.html").as_uri())
    picture = phone.locator(kind).first
    small, full = picture.bounding_box(), picture.evaluate("one => one.naturalWidth")
    assert small["width"] < 390 < full
    picture.locator("..").tap()
    large = picture.bounding_box()
    assert large["width"] == pytest.approx(full)
    assert large["height"] / full == pytest.approx(small["height"] / small["width"], rel=0.02)
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    picture.locator("..").tap()
    assert picture.bounding_box()["width"] == pytest.approx(small["width"])


def test_the_search_box_finds_an_error_on_a_phone(site, phone):
    phone.goto((site / "index.html").as_uri())
    phone.locator("label.nav-overlay-icon").tap()
    phone.locator("input.sidebar-search").fill(QUOTED["The GPU's memory is full"][0])
    phone.keyboard.press("Enter")
    phone.locator("ul.search a", has_text="memory is full").wait_for()
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
