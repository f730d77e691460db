"""The benchmark's contenders do the job that it says they do. Nothing here asserts a speed."""

import re
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import torch

from benchmarks import streams
from benchmarks.__main__ import main
from benchmarks.contenders import CONTENDERS, Setting, prepare
from benchmarks.jobs import JOBS, write_data
from benchmarks.timing import Runner

from .conftest import ROOT
from .making import picture

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("job", [JOBS["cifar"], JOBS["tiny"]], ids=["cifar", "tiny"])
def test_contenders_deliver_like_batches(job, tmp_path):
    at = Setting(job, tmp_path, 512, torch.device("cpu"))
    write_data(job, 512, tmp_path)
    prepare([], at)
    labels, stats = sorted(at.dataset().targets), {}
    for name in ("per-sample", "plain-v2", "ordinary", "fast"):
        images, their_labels = next(iter(CONTENDERS[name](at)))
        assert (images.shape, images.dtype) == ((512, 3, job.side, job.side), torch.float32)
        assert sorted(their_labels.tolist()) == labels != their_labels.tolist()
        stats[name] = torch.stack(torch.std_mean(images))
        assert (stats[name] - stats["per-sample"]).abs().max() < 0.05


def test_contenders_jitter_and_erase_alike(tmp_path):
    at = Setting(JOBS["jitter"], tmp_path, 2000, torch.device("cpu"))
    write_data(at.job, 2000, tmp_path)
    mean, std = (torch.tensor(values).reshape(3, 1, 1) for values in (at.job.mean, at.job.std))

    def measures(name):
        images = next(iter(CONTENDERS[name](at)))[0] * std + mean
        black = (images.abs().amax(1) < 1e-5).float()
        each = [images.mean((1, 2, 3)), images.std(1).mean((1, 2)), black.mean((1, 2))]
        return torch.stack([torch.stack(torch.std_mean(measure)) for measure in each])

    expected = measures("per-sample")
    for name in ("kornia", "by-hand"):
        torch.testing.assert_close(measures(name), expected, rtol=0.1, atol=0.005)


def test_the_report(capsys):
    sizes = ["--sizes", "0.01", "--rounds", "2", "--seconds", "0.05"]
    only = ["--only", "fast", "floor", "airbench", "--against", str(ROOT)]
    main(["--device", "cpu", "--jobs", "cifar", *only, *sizes])
    report = capsys.readouterr().out
    assert re.search(r"\| fast \| [\d,]+ \([\d,]+ to [\d,]+\) \| [\d.]+ s \| -?[\d,]+ MB", report)
    assert "- fast / the other checkout's: " in report and "time to the first batch" in report
    assert "- fast / floor: " in report and "airbench was left out" in report
    assert 2.5 < float(re.search(r"fast holds ([\d.]+)", report)[1]) < 2.6


def test_a_contender_whose_process_ends_is_named(tmp_path):
    at = Setting(JOBS["cifar"], tmp_path, 8, torch.device("cpu"))
    with pytest.raises(SystemExit, match="floor ended with the status 1"):
        Runner("floor", at)  # its pixels are not there
    torch.save((torch.zeros(8, 3, 32, 32), torch.zeros(8)), tmp_path / "pixels.pt")
    with closing(Runner("floor", at)) as runner:
        runner._process.kill()
        with pytest.raises(SystemExit, match="floor ended .* --only"):
            runner.take_turn(0.1)


def test_a_folder_that_is_no_checkout_is_refused_at_once(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["--against", str(tmp_path)])
    assert "is not a checkout" in capsys.readouterr().err


def test_the_photo_job(capsys):
    main(["--device", "cpu", "--jobs", "photos", "--photos", "2", "--rounds", "1"])
    report = capsys.readouterr().out
    assert 2.5 < float(re.search(r"2 JPEGs of ([\d.]+) MB", report)[1]) < 3.5
    assert len(re.findall(r"\| photo_loader, \w+ \| \d+ \| [\d,.]+ \(", report)) == 4
    assert len(re.findall(r"\| photo_loader \| \d+ \| [\d,.]+ \(", report)) == 2
    assert re.search(r"shrink_photos / an ImageFolder epoch with no workers: \d", report)


def test_the_readers_benchmark_runs_each_job_at_two_sizes():
    command = [sys.executable, "benchmarks/reading.py", "--scale", "0.002", "--rounds", "1"]
    report = subprocess.check_output([*command, "--against", "."], cwd=ROOT, text=True)
    assert report.count("x the other's") == 6 and report.count("x the file") == 2


def test_the_near_copies_benchmark(tmp_path):
    images = np.stack([picture(seed, (32, 32, 3)) for seed in range(3)])
    np.savez(tmp_path / "pairs.npz", pairs=np.stack([images // 2, images[[0, 1, 1]]], axis=1))
    options = ["--pairs", tmp_path / "pairs.npz", "--photos", "4", "--only", "audit"]
    command = [sys.executable, "-m", "benchmarks.near_copies", *options]
    report = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "2 of the 3 known pairs" in report and re.search(r"mirrored +audit 100%", report)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_stream_does_not_hold_its_files_in_memory(tmp_path):
    peaks = []
    for rows in (1500, 15_000):
        folder = streams.write_files(tmp_path / str(rows), files=2, rows=rows)
        came, peak = streams.read_epoch(folder, "recipe", workers=0)
        assert came == 2 * rows
        peaks.append(peak)
    assert peaks[0] > 100  # the imports alone take more
    assert peaks[1] - peaks[0] < 160  # half of the MB that the files grew by
