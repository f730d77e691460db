"""One rank of a job that torchrun started: plain loops first, and then Accelerate's."""

import os
from itertools import islice

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from . import loading
from .loading import fast, one_loop, ordinary, steps

RANK, WORLD_SIZE = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
STEPS = {1: 5, 2: 3}[WORLD_SIZE]  # in an epoch


def two_epochs(loaders, prepare=lambda loader: loader, look=False):
    seen = {}
    for name, loader in loaders.items():
        loader = prepare(loader)
        if look and RANK == 0:
            next(iter(loader))
        seen[name] = [one_loop(loader) for _ in range(2)]
    run = prepare(steps(2 * STEPS))
    if look and RANK == 0:
        next(iter(run))
    batches = one_loop(run)
    return seen | {"steps": [batches[:STEPS], batches[STEPS:]]}


def error_after_short_loops(loader):
    try:
        for _ in range(3):
            list(islice(loader, 2))
    except RuntimeError as error:
        return str(error)


def gathered(accelerator, loader):
    return [n for _, labels in loader for n in accelerator.gather_for_metrics(labels).tolist()]


def resumed_by_state(make, stop):
    def start():
        accelerator = Accelerator(cpu=True)
        loader = accelerator.prepare(make())
        accelerator.register_for_checkpointing(loader)
        return accelerator, loader

    accelerator, loader = start()
    loops = 1 if hasattr(loader, "steps_done") else 2
    whole = []
    for _ in range(loops):
        for batch in loader:
            whole.append(loading.noted(batch))
            if len(whole) == stop:
                accelerator.save_state("state")
    accelerator.wait_for_everyone()
    accelerator, loader = start()
    accelerator.load_state("state")
    rest = []
    for _ in range(loader.state_dict().get("epoch", 0), loops):
        rest += one_loop(loader)
    accelerator.wait_for_everyone()
    return whole[stop:], rest


def resumed_by_skipping(stop):
    accelerator = Accelerator(cpu=True)
    unbroken, loader = accelerator.prepare(ordinary(), ordinary())
    epoch, done = divmod(stop, len(loader))
    whole = [batch for _ in range(epoch + 1) for batch in one_loop(unbroken)]
    loader.set_epoch(epoch)
    return whole[stop:], one_loop(accelerator.skip_first_batches(loader, done))


def main():
    early = loading.shuffled_loaders()  # made before the processes have met
    if WORLD_SIZE > 1:
        loading.join(RANK, WORLD_SIZE)
    record = {"torchrun": two_epochs(early)}
    record["torchrun, after a look"] = two_epochs(loading.shuffled_loaders(), look=True)
    record["unshuffled"] = [one_loop(make(1)) for make in (ordinary, fast)]
    record["told"] = one_loop(fast(world_size=1)), one_loop(fast(rank=0, world_size=2))
    record["short loops"] = [error_after_short_loops(make()) for make in (ordinary, fast)]

    accelerator = Accelerator(cpu=True)
    set_seed(0)
    record["accelerate"] = two_epochs(loading.shuffled_loaders(), accelerator.prepare)
    record["accelerate, after a look"] = two_epochs(
        loading.shuffled_loaders(), accelerator.prepare, look=True
    )
    record["short loops"].append(error_after_short_loops(accelerator.prepare(ordinary())))
    shared = fast(1, rank=RANK, world_size=WORLD_SIZE)
    record["gathered"] = [
        gathered(accelerator, accelerator.prepare(loader))
        for loader in (ordinary(1), shared, shared)
    ]
    stops = [1, STEPS, STEPS + 1]
    makers = [fast, lambda: steps(2 * STEPS)]
    record["resumed"] = [resumed_by_state(make, stop) for make in makers for stop in stops]
    record["skipped"] = [resumed_by_skipping(stop) for stop in stops]
    record["padded"] = one_loop(accelerator.prepare(loading.padded()))
    torch.save(record, f"{RANK}.pt")
    if WORLD_SIZE > 1:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
