import functools
import multiprocessing
import os
import shutil
import socket
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import matplotlib
import pytest

from helpers import data

matplotlib.use("Agg")
if "forkserver" in multiprocessing.get_all_start_methods():
    # Such workers still get their dataset as a pickle, but need not each import PyTorch again.
    multiprocessing.set_forkserver_preload(["torch", "torchvision"])

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def loopback_only(request, monkeypatch):
    """Fail before a name is even looked up, should a test reach for a real address."""
    if "model_hub" in request.fixturenames:
        return
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost", "::1"):
            pytest.fail(f"a test tried to reach {host}")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def model_hub():
    """Let a test load a small pretrained model by name. Give it the marker `lesson` too."""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A data folder that does not exist yet, in a process that has announced no sample."""
    monkeypatch.setenv("HELPERS_DATA", str(tmp_path / "home"))
    monkeypatch.setattr(data, "_announced", set())
    return tmp_path / "home"


@pytest.fixture
def copy_sample(tmp_path):
    def copy(folder, parent=tmp_path):
        return Path(shutil.copytree(data.SAMPLES / folder, parent / folder))

    return copy


@pytest.fixture(scope="session")
def real_files():
    folder = Path(os.environ.get("HELPERS_REAL_DATA", ROOT.parent / "shared" / "real-data"))
    if not (folder / "expected.json").is_file():
        pytest.skip("no real data here; see HELPERS_REAL_DATA in CONTRIBUTING.md")
    return folder


@pytest.fixture(scope="session")
def real_data(real_files, tmp_path_factory):
    """The real data, unpacked into a folder that is a valid HELPERS_DATA."""
    folder = tmp_path_factory.mktemp("real")
    (folder / "mnist").mkdir()
    for path in (real_files / "mnist").iterdir():
        shutil.copyfile(path, folder / "mnist" / path.name)
    for archive in (*real_files.glob("*.zip"), *real_files.glob("*.tar.gz")):
        shutil.unpack_archive(archive, folder)
    return folder


@pytest.fixture
def server(tmp_path):
    """A loopback web server for `.folder`. A function in `.faults` answers for its path."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            httpd.faults.get(self.path, SimpleHTTPRequestHandler.do_GET)(self)

        def log_message(self, *args):
            pass

    folder = tmp_path / "served"
    folder.mkdir()
    httpd = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    httpd.folder, httpd.faults, httpd.requests = folder, {}, []
    httpd.url = f"http://127.0.0.1:{httpd.server_port}"
    httpd.closing = threading.Event()
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    yield httpd
    httpd.closing.set()
    httpd.shutdown()
    httpd.server_close()


@pytest.fixture
def browser_page():
    """A page in headless Chromium, which must ask for nothing but loopback addresses."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs chromium or google-chrome on the PATH; .ci/run installs it")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        closed = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[closed])
        page, asked = browser.new_page(), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: asked.append(urlsplit(request.url).hostname))
        yield page
        browser.close()
    assert set(asked) <= {"127.0.0.1", None}
