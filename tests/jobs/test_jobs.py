"""Our loaders and recipes under torchrun, Accelerate and Lightning, in one process and in two."""

import functools
import os
import sys
from contextlib import suppress

import psutil
import pytest
import torch

from ..conftest import ROOT
from .loading import COUNT, SHARDS, TRIPS, padded, write_data

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("jobs")]

TORCHRUN = [
    *("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"),
    *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--rdzv-endpoint=launcher"),
]
SIZES = {"shard workers": COUNT, **{name: sum(sizes) for name, sizes in SHARDS.items()}}
LAUNCHERS = ["torchrun", "torchrun, after a look", "accelerate", "accelerate, after a look"]
one_and_two = pytest.mark.parametrize("ranks", [1, 2])


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Return a function that runs a job once, and gives what each of its ranks saw."""

    @functools.cache
    def run(script, ranks):
        folder = tmp_path_factory.mktemp("job")
        write_data(folder)
        launcher = TORCHRUN if (script, ranks) == ("torchrun", 2) else []
        command = [sys.executable, *launcher, "-m", f"tests.jobs.under_{script}", str(ranks)]
        env = os.environ | {
            "GLOO_SOCKET_IFNAME": {"linux": "lo", "darwin": "lo0"}.get(sys.platform, ""),
            "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
            "PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, [os.getenv("PYTHONPATH")])]),
        }
        with (folder / "log").open("w") as log:
            process = psutil.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        with suppress(psutil.TimeoutExpired):
            process.wait(timeout=300)
        with suppress(psutil.NoSuchProcess):
            for one in [*process.children(recursive=True), process]:
                one.kill()
        process.wait()
        return folder

    def records(launcher, ranks):
        folder = run("lightning" if launcher == "lightning" else "torchrun", ranks)
        paths = [folder / f"{rank}.pt" for rank in range(ranks)]
        assert all(path.exists() for path in paths), (folder / "log").read_text()[-5000:]
        return [torch.load(path) for path in paths]

    return records


def numbers(batches):
    return [number for batch in batches for number, _ in batch]


@one_and_two
@pytest.mark.parametrize("launcher", [*LAUNCHERS, "lightning"])
@pytest.mark.parametrize("name", ["ordinary", "persistent", "fast", "annotated", "steps", *SIZES])
def test_each_sample_goes_to_one_rank_in_a_new_order(job, name, launcher, ranks):
    first, second = zip(*(record[launcher][name] for record in job(launcher, ranks)), strict=True)
    for shares in (first, second):
        assert sorted(numbers(sum(shares, []))) == list(range(SIZES.get(name, COUNT)))
        assert len({len(share) for share in shares}) == 1 and all(map(all, shares))
    assert numbers(sum(first, [])) != numbers(sum(second, []))


@one_and_two
@pytest.mark.parametrize("launcher", ["torchrun", "accelerate", "lightning"])
def test_a_filled_loader_repeats_only_what_fills_the_last_step(job, launcher, ranks):
    batches = sum((record[launcher]["filled"][0] for record in job(launcher, ranks)), [])
    assert [len(batch) for batch in batches] == [4] * {1: 5, 2: 6}[ranks]
    assert set(numbers(batches)) == set(range(COUNT))


@pytest.mark.parametrize("launcher", ["torchrun", "accelerate", "lightning"])
@pytest.mark.parametrize("name", ["ordinary", "fast", "steps"])
def test_two_ranks_together_follow_the_order_of_one_plain_process(job, name, launcher):
    (alone,) = job("torchrun", 1)
    for epoch, expected in enumerate(alone["torchrun"][name]):
        shares = [record[launcher][name][epoch] for record in job(launcher, 2)]
        for step, batches in enumerate(zip(*shares, strict=True)):
            assert set(numbers(batches)) == set(numbers(expected[2 * step : 2 * step + 2]))


def test_a_look_changes_no_batch_of_any_rank(job):
    for record in job("torchrun", 2):
        for name in ("ordinary", "fast", "steps"):
            assert record["torchrun, after a look"][name] == record["torchrun"][name]


def test_loops_that_stop_early_are_refused_unless_the_epoch_is_set(job):
    for record in job("torchrun", 2):
        assert all("set_epoch" in error for error in record["short loops"])
    for record in job("lightning", 2):
        for epochs in record["cut short"]:
            assert len({tuple(numbers(batches)) for batches in epochs}) == 3


def test_an_unshuffled_loader_gives_everything_and_arguments_win(job):
    first, second = job("torchrun", 2)
    for batches in first["unshuffled"] + second["unshuffled"]:
        assert numbers(batches) == list(range(COUNT))
    assert first["told"] == second["told"]
    assert [len(numbers(batches)) for batches in first["told"]] == [COUNT, 10]


@one_and_two
def test_gathered_scores_are_those_of_one_process(job, ranks):
    for record in job("accelerate", ranks):
        assert [sorted(labels) for labels in record["gathered"]] == [list(range(COUNT))] * 3
    for record in job("lightning", ranks):
        ordinary, fast, shared = record["means"]
        # Lightning rounds the ranks' mean count down, so unequal shares need torchmetrics.
        means = [*ordinary.values(), *fast.values(), shared["metric"]]
        assert means == pytest.approx([(COUNT - 1) / 2] * 5)


@one_and_two
def test_lightning_predicts_each_sample(job, ranks):
    in_order, shuffled, trips = zip(*(r["predicted"] for r in job("lightning", ranks)), strict=True)
    assert sorted(sum(in_order, [])) == sorted(shuffled[0]) == list(range(COUNT))
    assert sorted(sum(trips, [])) == list(range(len(TRIPS)))


@one_and_two
def test_a_loader_made_in_a_lightning_hook_keeps_its_seed(job, ranks):
    for record in job("lightning", ranks):
        for name, epochs in record["in a hook"].items():
            assert epochs == record["lightning"][name]


@one_and_two
def test_lightning_resumes_exactly(job, ranks):
    for record in job("lightning", ranks):
        for name, pairs in record["resumed"].items():
            assert pairs, name
            for unbroken, resumed in pairs:
                assert resumed == unbroken != [], name


@one_and_two
def test_accelerate_resumes_exactly(job, ranks):
    for record in job("accelerate", ranks):
        for unbroken, resumed in record["resumed"]:
            assert resumed == unbroken != []
        for unbroken, resumed in record["skipped"]:
            assert numbers(resumed) == numbers(unbroken) != []


def test_both_frameworks_take_and_move_a_padded_batch(job):
    from accelerate.utils import send_to_device
    from lightning.fabric.utilities import move_data_to_device

    shares = [numbers(record["padded"]) for record in job("accelerate", 2)]
    assert sorted(sum(shares, [])) == list(range(len(TRIPS)))
    for move in (move_data_to_device, send_to_device):
        batch = move(next(iter(padded())), torch.device("meta"))
        assert batch["stops"].is_meta and batch.mask("stops").is_meta
