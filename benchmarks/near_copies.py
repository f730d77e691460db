"""Compare the search for near copies with CleanVision's and imagededup's, if they are installed.

    python -m benchmarks.near_copies [--pairs FILE.npz] [--scale 0.1] [--photos 200]

It uses the CIFAR-10 and Tiny-ImageNet that `locate` finds, saved as PNG files. Every measurement is
a new process with the tool's default settings, and its clock starts after the imports.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from helpers import Cifar10, TinyImageNet

from .edits import EDITS
from .reading import HERE, measure

# Each makes `groups`: lists of the files that it holds to be copies of one another.
AUDIT = """
from helpers.__main__ import main
start = time.perf_counter()
main(["audit", folder, "--csv", folder + ".csv", *{}])
groups = {{}}
for row in csv.DictReader(open(folder + ".csv", encoding="utf-8-sig")):
    if row["kind"] in ("leak", "near-leak"):
        groups.setdefault(row["group"], []).append(row["path"])
groups = list(groups.values())
"""
TOOLS = {
    "exact": AUDIT.format(["--exact-only"]),
    "audit": AUDIT.format([]),
    "cleanvision": """
from cleanvision import Imagelab
start = time.perf_counter()
lab = Imagelab(data_path=folder)
lab.find_issues({"near_duplicates": {}, "exact_duplicates": {}})
groups = lab.info["near_duplicates"]["sets"] + lab.info["exact_duplicates"]["sets"]
""",
    "imagededup": """
from imagededup.methods import PHash
start = time.perf_counter()
found = PHash().find_duplicates(image_dir=folder, recursive=True)
groups = [[name, other] for name, others in found.items() for other in others]
""",
}
PROGRAM = """
import csv, io, json, sys, time
folder, sys.stdout = sys.argv[1], io.StringIO()
{}
print(time.perf_counter() - start, 0, file=sys.__stdout__)
with open(folder + ".json", "w") as file:
    json.dump(groups, file)
"""
NearDuplicate = dict[int, set[int]]  # for each flagged test image, its twins in training


def search(
    tools: Sequence[str], train: Sequence[Image.Image], test: Sequence[Image.Image]
) -> dict[str, tuple[NearDuplicate, float, int]]:
    """Return what each tool finds, its seconds, and its peak memory."""
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "images")
        for split, images in [("train", train), ("test", test)]:
            (folder / split).mkdir(parents=True)
            for index, image in enumerate(images):
                image.save(folder / split / f"{index}.png")
        for tool in tools:
            seconds, memory = measure(PROGRAM.format(TOOLS[tool]), folder, HERE)
            twins: NearDuplicate = defaultdict(set)
            for group in json.loads(folder.with_suffix(".json").read_text()):
                members = [(path.parent.name, int(path.stem)) for path in map(Path, group)]
                in_training = {index for split, index in members if split == "train"}
                for split, index in members:
                    if split == "test" and in_training:
                        twins[index] |= in_training
            results[tool] = dict(twins), seconds, memory
    return results


def position_of(pixels: np.ndarray, images: list[Image.Image]) -> int:
    """Find an image in a split, or add it if the split is only a part of the set."""
    wanted = Image.fromarray(pixels)
    if wanted not in images:
        images.append(wanted)
    return images.index(wanted)


def cifar(tools: Sequence[str], scale: float, pairs_file: Path | None) -> None:
    sets = [Cifar10(split=split) for split in ("train", "test")]
    train, test = ([one[index][0] for index in range(round(len(one) * scale))] for one in sets)
    pairs = np.load(pairs_file)["pairs"] if pairs_file else []
    known = [(position_of(later, test), position_of(earlier, train)) for later, earlier in pairs]
    train_labels = dict(enumerate(sets[0].targets[: round(len(sets[0]) * scale)]))
    test_labels = dict(enumerate(sets[1].targets[: round(len(sets[1]) * scale)]))
    print(f"CIFAR-10, {len(test):,} against {len(train):,}")
    for tool, (twins, seconds, memory) in search(tools, train, test).items():
        found = sum(earlier in twins.get(later, ()) for later, earlier in known)
        other_class = 0
        for later in twins.keys() & test_labels.keys():
            labels = {train_labels.get(earlier, test_labels[later]) for earlier in twins[later]}
            other_class += labels != {test_labels[later]}
        print(
            f"  {tool:12} {seconds:6.1f} s, {memory / 1e6:5.0f} MB, {len(twins):,} flagged, "
            f"{other_class:,} with a twin of another class, "
            f"{found} of the {len(known)} known pairs",
            flush=True,
        )


def edited_photos(tools: Sequence[str], count: int) -> None:
    dataset = TinyImageNet()
    chosen = np.random.default_rng(0).permutation(len(dataset))[:count]
    photos = [dataset[int(index)][0] for index in chosen]
    print(f"{len(photos):,} Tiny-ImageNet photos, found after each edit")
    for name, edit in EDITS.items():
        shares = []
        for tool, (twins, _, _) in search(tools, photos, [edit(one) for one in photos]).items():
            found = sum(later in earlier for later, earlier in twins.items())
            shares.append(f"{tool} {found / len(photos):.0%}")
        print(f"  {name:22} {', '.join(shares)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=Path, help="an .npz with N x 2 `pairs`: test and training")
    parser.add_argument("--scale", type=float, default=1, help="the share of CIFAR-10 to use")
    parser.add_argument("--photos", type=int, default=500, help="how many to edit; 0 for none")
    parser.add_argument("--only", nargs="+", choices=TOOLS, default=list(TOOLS))
    args = parser.parse_args()
    tools = []
    for tool in args.only:
        if tool in ("exact", "audit") or find_spec(tool):
            tools.append(tool)
        else:
            print(f"{tool} is not installed, and was left out.")
    cifar(tools, args.scale, args.pairs)
    if args.photos:
        edited_photos([tool for tool in tools if tool != "exact"], args.photos)


if __name__ == "__main__":
    main()
