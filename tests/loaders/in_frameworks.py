"""Run our loaders under Lightning and Accelerate, and save what they gave, for test_frameworks.py.

Usage: python in_frameworks.py FOLDER RANK WORLD_SIZE
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

import lightning
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device, set_seed
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

import helpers

FOLDER, RANK, WORLD_SIZE = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
COUNT = 24
TRIPS = [([1] * (1 + number % 3), number) for number in range(COUNT)]


def ordinary(seed, part):
    return helpers.load_cifar_10(4, "cpu", root=FOLDER, seed=seed)[part]


def fast(seed, part):
    share = {"rank": RANK, "world_size": WORLD_SIZE}
    return helpers.load_cifar_10(4, "cpu", root=FOLDER, seed=seed, fast=True, **share)[part]


def padded(seed, part):
    collate = helpers.pad_collate({"stops": "int", "label": "int"}, {"stops": 0})
    generator = torch.Generator().manual_seed(seed)
    return DataLoader(TRIPS, 4, shuffle=part == 0, collate_fn=collate, generator=generator)


def annotated(seed, part):
    return helpers.load_annotated(
        FOLDER / "list.txt", 4, 8, 0, shuffle=part == 0, fill_last=True, seed=seed
    )


LOADERS = [ordinary, fast, padded, annotated]


def noted(batch):
    """Return each sample's number, which is its label, with the sum of its input."""
    is_padded = isinstance(batch, helpers.Batch)
    inputs, labels = (batch["stops"], batch["label"]) if is_padded else batch[:2]
    return list(zip(labels.tolist(), inputs.flatten(1).sum(1).tolist(), strict=True))


class Watcher(lightning.LightningModule):
    def __init__(self, make_loader=None):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.zeros(())), defaultdict(list)
        self.make_loader = make_loader

    def train_dataloader(self):
        return self.make_loader()

    def training_step(self, batch):
        self.seen[self.current_epoch] += noted(batch)
        self.log("loss", 1.0, batch_size=len(batch))
        return self.weight * 2

    def validation_step(self, batch):
        self.seen["validate"] += noted(batch)

    def predict_step(self, batch):
        self.seen["predict"] += noted(batch)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class StartedByTheTest(LightningEnvironment):
    creates_processes_externally = True
    main_port = 0  # unused: the processes have met in a file


def trainer(*callbacks, **args):
    if WORLD_SIZE > 1:
        args.update(strategy="ddp", plugins=[StartedByTheTest()])
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(
        accelerator="cpu",
        devices=WORLD_SIZE,
        max_epochs=2,
        callbacks=list(callbacks),
        enable_checkpointing=bool(callbacks),
        limit_val_batches=args.pop("limit_val_batches", 0),
        **quiet,
        **args,
    )


def under_lightning(make, seed, in_a_hook=False):
    lightning.seed_everything(seed, verbose=False)
    watcher = Watcher(lambda: make(seed, 0))
    trainer().fit(watcher, None if in_a_hook else make(seed, 0))
    trainer(limit_val_batches=1.0).validate(watcher, make(seed, 1), verbose=False)
    trainer().predict(watcher, make(seed, 1), return_predictions=False)
    return dict(watcher.seen)


def told_the_epoch(seed, part):
    loader = fast(seed, part)
    loader.sampler = loader
    return loader


def resumed_between_epochs():
    """Return epoch 1 from a plain loop, a whole run, and a run that resumed after epoch 0."""
    saver = lightning.pytorch.callbacks.ModelCheckpoint(FOLDER / "epochs", "{epoch}", save_top_k=-1)
    plain, whole, rest = fast(0, 0), Watcher(), Watcher()
    trainer(saver).fit(whole, told_the_epoch(0, 0))
    trainer().fit(rest, told_the_epoch(0, 0), ckpt_path=FOLDER / "epochs" / "epoch=0.ckpt")
    plain.set_epoch(1)
    return [one for batch in plain for one in noted(batch)], whole.seen[1], rest.seen[1]


def resumed_under_lightning(make):
    """Return what a whole run saw, and what runs saw that carried on from each of its steps."""
    saver = lightning.pytorch.callbacks.ModelCheckpoint(
        FOLDER / make.__name__, "{step}", every_n_train_steps=1, save_top_k=-1
    )
    whole = Watcher()
    trainer(saver).fit(whole, make(0, 0))
    seen = {0: sum(whole.seen.values(), [])}
    steps_an_epoch = COUNT // 4 // WORLD_SIZE
    for step in (2, steps_an_epoch, steps_an_epoch + 1):
        rest = Watcher()
        trainer().fit(rest, make(0, 0), ckpt_path=FOLDER / make.__name__ / f"step={step}.ckpt")
        seen[step] = sum(rest.seen.values(), [])
    return seen


def under_accelerate(make, seed):
    set_seed(seed)
    accelerator = Accelerator(cpu=True)
    train, test = accelerator.prepare(make(seed, 0), make(seed, 1))
    passes = {0: train, 1: train, "validate": test}
    return {
        name: [one for batch in loader for one in noted(batch)] for name, loader in passes.items()
    }


def order_under_accelerate(seed, global_seed):
    set_seed(global_seed)
    loader = Accelerator(cpu=True).prepare(ordinary(seed, 0))
    return [number for batch in loader for number, _ in noted(batch)]


def resumed_under_accelerate():
    """Return the rest of an epoch, from the loader that was saved and from a new one."""
    loaders, accelerators = [fast(0, 0), fast(0, 0)], [Accelerator(cpu=True) for _ in range(2)]
    for accelerator, loader in zip(accelerators, loaders, strict=True):
        accelerator.register_for_checkpointing(loader)
    batches = iter(loaders[0])
    next(batches)
    accelerators[0].save_state(FOLDER / "state")
    accelerators[0].wait_for_everyone()
    accelerators[1].load_state(FOLDER / "state")
    return [[noted(batch) for batch in rest] for rest in (batches, loaders[1])]


def devices_after_moving():
    movers = [lightning.fabric.utilities.move_data_to_device, send_to_device]
    moved = [move(next(iter(padded(0, 0))), torch.device("meta")) for move in movers]
    return [part.device.type for batch in moved for part in (batch["stops"], batch.mask("stops"))]


if WORLD_SIZE > 1:
    os.environ.update(RANK=str(RANK), LOCAL_RANK=str(RANK), WORLD_SIZE=str(WORLD_SIZE))
    os.environ.update(LOCAL_WORLD_SIZE=str(WORLD_SIZE), MASTER_ADDR="127.0.0.1")
    meeting_place = (FOLDER / "meeting").as_uri()
    torch.distributed.init_process_group("gloo", meeting_place, rank=RANK, world_size=WORLD_SIZE)

# First, so that helpers imports its loaders only once Lightning has begun to watch DataLoader.
record = {"in a hook": [under_lightning(ordinary, 1, in_a_hook=True) for _ in range(2)]}
for make in LOADERS:
    record["lightning", make.__name__] = [under_lightning(make, seed) for seed in (0, 0, 1)]
record["resumed"] = [resumed_under_lightning(make) for make in (fast, told_the_epoch)]
record["between epochs"] = resumed_between_epochs()
for make in LOADERS:
    record["accelerate", make.__name__] = [under_accelerate(make, seed) for seed in (0, 0, 1)]
record["orders"] = [order_under_accelerate(*seeds) for seeds in [(0, 0), (0, 1), (1, 0)]]
record["registered"] = resumed_under_accelerate()
record["devices"] = devices_after_moving()
torch.save(record, FOLDER / f"{RANK}.pt")
