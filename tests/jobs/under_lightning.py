"""A job that Lightning launches itself. Usage: python -m tests.jobs.under_lightning WORLD_SIZE"""

import sys
from collections import defaultdict
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.strategies import DDPStrategy
from torchmetrics import MeanMetric

from . import loading
from .loading import fast, noted, ordinary, steps

WORLD_SIZE = int(sys.argv[1])
STEPS = {1: 5, 2: 3}[WORLD_SIZE]  # in an epoch


class Watcher(lightning.LightningModule):
    def __init__(self, make_loader=None):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.zeros(())), defaultdict(list)
        self.make_loader, self.predicted, self.metric = make_loader, [], MeanMetric()

    def train_dataloader(self):
        return self.make_loader()

    def training_step(self, batch):
        self.seen[self.current_epoch].append(noted(batch))
        return self.weight * 2

    def validation_step(self, batch):
        labels = torch.tensor([number for number, _ in noted(batch)], dtype=torch.float32)
        self.log("mean", labels.mean(), batch_size=len(labels), sync_dist=True)
        self.metric.update(labels)
        self.log("metric", self.metric, batch_size=len(labels))

    def predict_step(self, batch):
        self.predicted += [number for number, _ in noted(batch)]

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class MeetingInAFile(DDPStrategy):
    def setup_distributed(self):
        if not torch.distributed.is_initialized():
            loading.join(self.local_rank, WORLD_SIZE)
        super().setup_distributed()


def trainer(*callbacks, **args):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(
        accelerator="cpu",
        devices=WORLD_SIZE,
        strategy=MeetingInAFile() if WORLD_SIZE > 1 else "auto",
        callbacks=list(callbacks),
        enable_checkpointing=bool(callbacks),
        num_sanity_val_steps=0,
        **quiet,
        **args,
    )


def fitted(loader, *callbacks, val=None, resume_from=None, **args):
    """Return the batches of each epoch. A function is called in Lightning's hook."""
    is_hook = callable(loader)
    watcher = Watcher(loader if is_hook else None)
    args.setdefault("limit_val_batches", 0 if val is None else 1.0)
    trainer(*callbacks, **args).fit(
        watcher, None if is_hook else loader, val, ckpt_path=resume_from
    )
    return list(watcher.seen.values())


def resumed(name, make, saving, **args):
    """For each checkpoint, return the rest of the unbroken run, and what the resumed one saw."""
    folder = Path("checkpoints", name)
    saver = ModelCheckpoint(folder, "{step}", save_top_k=-1, **saving)
    whole = sum(fitted(make(), saver, **args), [])
    pairs = []
    for step in (1, STEPS, STEPS + 1):
        if (path := folder / f"step={step}.ckpt").exists():
            pairs.append((whole[step:], sum(fitted(make(), resume_from=path, **args), [])))
    return pairs


def own_sampler():
    loader = fast()
    loader.sampler = loader  # as the docs of 664071a advised
    return loader


def main():
    seen = {name: fitted(one, max_epochs=2) for name, one in loading.shuffled_loaders().items()}
    (batches,) = fitted(steps(2 * STEPS), max_steps=2 * STEPS)
    record = {"lightning": seen | {"steps": [batches[:STEPS], batches[STEPS:]]}}
    record["in a hook"] = {make.__name__: fitted(make, max_epochs=2) for make in (ordinary, fast)}
    record["cut short"] = [
        fitted(make(), max_epochs=3, limit_train_batches=2) for make in (ordinary, fast)
    ]
    rank = torch.distributed.get_rank() if WORLD_SIZE > 1 else 0

    evaluations = [ordinary(1), fast(1), fast(1, rank=rank, world_size=WORLD_SIZE)]
    record["means"] = [
        trainer().validate(Watcher(), loader, verbose=False)[0] for loader in evaluations
    ]
    record["predicted"] = []
    for loader in (ordinary(1), loading.annotated(), loading.padded()):
        watcher = Watcher()
        trainer().predict(watcher, loader, return_predictions=False)
        record["predicted"].append(watcher.predicted)

    by_step, by_epoch = {"every_n_train_steps": 1}, {"save_on_train_epoch_end": True}
    after_val = {"save_on_train_epoch_end": False}
    runs = {
        "fast, by step": (fast, by_step, {"max_epochs": 2}),
        "fast, by epoch": (fast, by_epoch, {"max_epochs": 3}),
        "fast, by step, with max_steps": (fast, by_step, {"max_steps": 3 * STEPS}),
        "fast, after validation": (fast, after_val, {"max_epochs": 3, "val": fast(1)}),
        "fast, as its own sampler": (own_sampler, by_step, {"max_epochs": 2}),
        "ordinary, by epoch": (ordinary, by_epoch, {"max_epochs": 3}),
        "ordinary, after validation": (ordinary, after_val, {"max_epochs": 3, "val": fast(1)}),
        "steps": (lambda: steps(2 * STEPS), by_step, {"max_steps": 2 * STEPS}),
    }
    record["resumed"] = {
        name: resumed(name, make, saving, **args) for name, (make, saving, args) in runs.items()
    }
    torch.save(record, f"{rank}.pt")
    if WORLD_SIZE > 1:
        torch.distributed.barrier()  # or the launcher, rank 0, might end before the others


if __name__ == "__main__":
    main()
