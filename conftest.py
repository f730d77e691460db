"""Settings for the whole run. This lies at the root so that nbval's notebooks get them too."""

import functools
import os
import platform
import shutil
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import helpers

ROOT = Path(__file__).parent
EXTRAS = {  # for each lesson, its extra and the packages that it imports from it
    "40_tf_data": ("tensorflow", ["tensorflow"]),
    "41_mindspore": ("mindspore", ["mindspore"]),
    "25_text_and_sound": ("text-sound", ["tokenizers", "soundfile", "soxr"]),
    "26_language_model_data": ("language-models", ["transformers"]),
    "27_clips_and_volumes": ("clips-volumes", ["av", "nibabel"]),
    "33_big_files": ("big-files", ["h5py", "pyarrow"]),
    "34_hugging_face_datasets": ("hf-datasets", ["datasets"]),
    "36_stop_and_resume": ("training", ["torchdata", "lightning", "accelerate"]),
}
MODELS = {  # for each lesson that needs the model hub, a file that it loads
    "12_photos_to_predictions": ("timm/resnet18.a1_in1k", "model.safetensors"),
    "13_fine_tuning": ("timm/resnet18.a1_in1k", "model.safetensors"),
    "26_language_model_data": ("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"),
}
# These are about the machine, not the lesson, and nbval would take them for a changed output.
MACHINE_WARNINGS = [
    "ignore:CUDA initialization:UserWarning",  # an old driver; even backward() on the CPU says it
    "ignore::UserWarning:torch.cuda",  # an old card
    "ignore:This DataLoader will create:UserWarning",  # more workers than cores
]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="add the slow tests, and need the extras")


def pytest_configure(config):
    scratch = Path(tempfile.mkdtemp(prefix="files-to-batches-"))
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    # The saved outputs come from the samples, whatever the user has downloaded or configured.
    os.environ["HELPERS_DATA"] = str(scratch / "no-downloads")
    os.environ["IPYTHONDIR"] = str(scratch / "ipython")
    # A progress bar shows only when a step is slow, so a lesson's output would depend on the load.
    startup = scratch / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "no_bars.py").write_text('__import__("os").environ["TQDM_DISABLE"] = "1"')
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["HF_HUB_DISABLE_SYMLINKS_WARNING"] = "1"  # which Windows gets
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    if config.getoption("numprocesses", None):
        os.environ["OMP_NUM_THREADS"] = "1"  # or the tests would fight over the cores
    for name in ("HELPERS_STRICT", "NBGRADER_EXECUTION", "MPLBACKEND"):
        os.environ.pop(name, None)
    os.environ["PYTHONWARNINGS"] = ",".join(MACHINE_WARNINGS)
    if not os.environ.get("HELPERS_DEVICE"):
        # If the GPU does not work, that is said once here, and not in each lesson.
        os.environ["HELPERS_DEVICE"] = str(helpers.pick_device())
    config.option.nbval_sanitize_with = str(ROOT / "tests" / "notebooks" / "sanitize.cfg")


def why_skip(extra, packages, needs_all):
    """Say why an extra's lesson is skipped, or return None if it must run."""
    missing = [package for package in packages if find_spec(package) is None]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [Requirement(need) for need in project["optional-dependencies"][extra]]
    available = [need.name for need in needs if need.marker is None or need.marker.evaluate()]
    for package in missing:
        if package not in available and f"{package}-cpu" not in available:
            version = platform.python_version()
            return f"the lesson needs {package}, which has no build for Python {version}"
    if needs_all or not missing:
        return None
    install = f"%pip install {' '.join(packages)}"
    return f"the lesson needs the extra {extra}: run {install}, or test --all"


@functools.cache
def why_no_model(name, file):
    import huggingface_hub as hub

    try:
        if not hub.try_to_load_from_cache(name, file):
            hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=10)  # it does not retry
            hub.hf_hub_download(name, file)
    except Exception as error:  # its type depends on the client, and on how the network fails
        return f"the lesson needs {name}, which cannot be downloaded ({type(error).__name__})"
    return None


def why_skip_item(item, needs_all):
    """A test needs what a lesson needs if it has its name, or the marker `lesson(name)`."""
    marked = [marker.args[0] for marker in item.iter_markers("lesson")]
    for lesson in EXTRAS | MODELS:
        if lesson in marked or (lesson in item.nodeid and "test_form.py" not in item.nodeid):
            if lesson in EXTRAS and (reason := why_skip(*EXTRAS[lesson], needs_all)):
                return reason
            if lesson in MODELS and (reason := why_no_model(*MODELS[lesson])):
                return reason
    return None


def is_slow(item):
    return item.get_closest_marker("slow") or "real_files" in getattr(item, "fixturenames", ())


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if item.path.suffix == ".ipynb":  # a lesson's cells need one kernel
                item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]
    for item in items:
        if reason := why_skip_item(item, needs_all=config.getoption("--all")):
            item.add_marker(pytest.mark.skip(reason=reason))
