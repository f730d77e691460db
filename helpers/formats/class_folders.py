"""A folder for each class, numbered as ImageFolder would. A folder with none is unlabelled."""

from pathlib import Path

from ..errors import DataError, first_few
from ..samples import NO_LABEL, Problem, Samples, names_below
from .common.folders import contents_of, image_folders, list_images, subfolders_of
from .common.options import Options


def recognise(path: Path, options: Options) -> bool:
    return path.is_dir()


def read(path: Path, options: Options) -> list[Samples]:
    paths, subfolders, problems = list_images(path)
    if not paths:
        raise DataError(_why_empty(path, problems))
    samples = Samples(
        name=path.name,
        images=paths,
        targets=[NO_LABEL] * len(paths),
        classes=[],
        origins=names_below(path, paths),
        problems=problems,
        description=f"the folder {path}, with no labels",
    )
    if set(subfolders) == {"."}:
        return [samples]

    samples.description = f"class folders in {path}"
    samples.classes = [folder.name for folder in subfolders_of(path)]
    number_of = {name: number for number, name in enumerate(samples.classes)}
    samples.targets = [number_of.get(name) for name in subfolders]
    loose = [index for index, target in enumerate(samples.targets) if target is None]
    if loose:
        message = f"{paths[loose[0]]} is in no class folder. Move it into one."
        samples.problems.append(Problem("bad-label", message, loose, "in no class folder"))
    samples.problems += _classes_like_splits(path, samples.classes)
    return [samples]


def _why_empty(path: Path, problems: list[Problem]) -> str:
    for problem in problems:
        if problem.kind == "skipped":
            return problem.message
    contents = contents_of(path)
    names = contents.folders + contents.other_files
    only = f", only {first_few(names)}" if names else ""
    return (
        f"{path} holds no images{only}. Give class folders, a label table, an annotation file, "
        "or a published set that has been unpacked."
    )


def _classes_like_splits(path: Path, classes: list[str]) -> list[Problem]:
    """Notice ``2023/cat``, ``2023/dog``, ``2024/cat`` and ``2024/dog``."""
    inner_names = []
    for name in classes:
        inner = {folder.name for folder in image_folders(path / name)}
        if inner:
            inner_names.append(inner)
        elif contents_of(path / name).images:
            return []
    if len(inner_names) < 2:
        return []
    shared = sorted(set.intersection(*inner_names))
    if len(shared) < 2:  # one, such as Tiny-ImageNet's images/, tells nothing
        return []
    message = (
        f"leaks between {first_few(classes)}, which were read as classes. Each has the folders "
        f"{first_few(shared)}. If they are splits, give each as a path of its own"
    )
    return [Problem("not-checked", message)]
