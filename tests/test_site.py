import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

import helpers

from .notebooks.reading import LESSONS, ROOT, cells_of, tagged

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads, self.text = set(), [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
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
    cells = cells_of(LESSONS[4])
    copied = browser_page.evaluate("navigator.clipboard.readText()")
    assert re.sub("\r", "", copied).strip() == cells[tagged(cells, "recipe")[0]].source
