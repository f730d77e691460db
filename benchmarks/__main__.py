"""Time every loader in one run: python -m benchmarks. The method is in docs/performance.md."""

import argparse
import os
import platform
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean

import torch

from helpers import pick_device

from .contenders import CONTENDERS, CORES, OTHER, Setting, has_job, prepare, why_not
from .jobs import JOBS, write_data
from .photos import race_photos
from .timing import Runner, ratio, spread

PEERS = ["per-sample", "workers", "tf.data", "ffcv", "airbench", "floor"]
RATIOS = [("fast", peer) for peer in PEERS]
RATIOS += [("ordinary", "plain-v2"), ("ordinary", "per-sample")]
RATIOS += [("kornia", "per-sample"), ("by-hand", "per-sample")]
SHORT_TURNS = 10  # two checkouts may differ by less than the machine drifts in one whole turn


def race(at: Setting, count: int, wanted: list[str], rounds: int, seconds: float) -> None:
    wanted = [name for name in wanted if has_job(name, at)]
    names = [name for name in wanted if not why_not(name, at)]
    prepare(names, at)
    if hasattr(os, "sync"):
        os.sync()  # or the first contender would share the machine with the writing of the data
    runners = {}
    with ExitStack() as stack:
        for name in names:
            runners[name] = stack.enter_context(closing(Runner(name, at)))
        for _ in range(rounds):
            for runner in runners.values():
                runner.take_turn(seconds)

    print(f"\n### {at.job.name}: {count:,} images, batch {at.batch_size}, {at.device}\n")
    print("| Loader | Images a second | First batch | Peak memory |\n|---|---|---|---|")
    for name, runner in runners.items():
        on_gpu = f", and {runner.gpu_peak / 1e6:,.0f} MB on the GPU" if runner.gpu_peak else ""
        memory = f"{runner.peak / 1e6:,.0f} MB{on_gpu}"
        print(
            f"| {name} | {spread(runner.speeds, ',.0f')} | {runner.first_batch:.1f} s | {memory} |"
        )
    print()
    for ours, other in RATIOS:
        if ours in runners and other in runners:
            print(f"- {ours} / {other}: {ratio(runners[ours].speeds, runners[other].speeds)}")
    if "fast" in runners:
        print(
            f"- fast holds {runners['fast'].held / (count * 3 * at.job.side**2):.2f} x the pixels"
        )
    for name in wanted:
        if reason := why_not(name, at):
            print(f"- {name} was left out: {reason}")


def race_checkouts(at: Setting, rounds: int, seconds: float) -> None:
    """Time this fast loader and another checkout's, from a new start in every round."""
    speeds: dict[str, list[float]] = {"fast": [], OTHER: []}
    waits: dict[str, list[float]] = {"fast": [], OTHER: []}
    for number in range(rounds):
        with ExitStack() as stack:
            names = sorted(speeds, reverse=number % 2 == 1)
            runners = {name: stack.enter_context(closing(Runner(name, at))) for name in names}
            for _ in range(SHORT_TURNS):
                for runner in runners.values():
                    runner.take_turn(seconds / SHORT_TURNS)
        for name, runner in runners.items():
            speeds[name].append(mean(runner.speeds))
            waits[name].append(runner.first_batch)
    print(f"- fast / the other checkout's: {ratio(speeds['fast'], speeds[OTHER])}")
    print(f"- time to the first batch, likewise: {ratio(waits['fast'], waits[OTHER])}")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--device", type=torch.device, default=pick_device())
    parser.add_argument("--jobs", nargs="+", choices=[*JOBS, "photos"], default=[*JOBS, "photos"])
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--sizes", nargs="+", type=float, default=[1, 10], help="times the data")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1.5, help="of each loader's turn")
    parser.add_argument("--photos", type=int, default=128, help="how many, in the job photos")
    parser.add_argument("--against", type=Path, help="another checkout, to time its fast loader")
    args = parser.parse_args(argv)
    if args.against and not (args.against / "helpers" / "__init__.py").is_file():
        parser.error(f"{args.against} is not a checkout of the course: it has no helpers package")

    gpu = f", {torch.cuda.get_device_name(args.device)}" if args.device.type == "cuda" else ""
    print(
        f"{platform.system()} {platform.machine()}, {CORES} cores{gpu}, torch {torch.__version__}"
    )
    print(f"Medians, with the lowest and highest, of {args.rounds} rounds")
    for job in [JOBS[name] for name in args.jobs if name in JOBS]:
        batch_size = job.cpu_batch if args.device.type == "cpu" else job.gpu_batch
        for size in args.sizes[:1] if job.jitter else args.sizes:  # the others show what size does
            with tempfile.TemporaryDirectory() as folder:
                at = Setting(job, Path(folder), batch_size, args.device, args.against)
                count = round(job.images * size)
                write_data(job, count, at.root)
                race(at, count, args.only, args.rounds, args.seconds)
                if args.against and not job.jitter:
                    race_checkouts(at, args.rounds, args.seconds)
    if "photos" in args.jobs:
        with tempfile.TemporaryDirectory() as folder:
            race_photos(Path(folder), args.photos, args.rounds)


if __name__ == "__main__":
    main()
