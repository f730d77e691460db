"""The sturdy twins of what the lessons of From Files to Batches build by hand.

The names in ``__all__`` are the public interface; the submodules are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .auditing.items import audit
    from .auditing.loader import audit_loader
    from .course.checks import check
    from .datasets import (
        AnnotatedImages,
        Cifar10,
        Cifar100,
        CsvImages,
        CsvPixels,
        Mnist,
        TinyImageNet,
    )
    from .errors import DataError
    from .loaders.annotated import load_annotated
    from .loaders.device import pick_device
    from .loaders.features import Batch
    from .loaders.in_memory import TensorLoader
    from .loaders.padding import BatchPAD, pad_collate
    from .loaders.ready_made import (
        load_cifar_10,
        load_cifar_100,
        load_prune_data,
        load_tiny_imagenet,
    )
    from .show import imshow, show_batch
    from .stats import channel_stats
    from .store.downloading import download
    from .store.locating import locate

__all__ = [
    "AnnotatedImages",
    "Batch",
    "BatchPAD",
    "Cifar10",
    "Cifar100",
    "CsvImages",
    "CsvPixels",
    "DataError",
    "Mnist",
    "TensorLoader",
    "TinyImageNet",
    "audit",
    "audit_loader",
    "channel_stats",
    "check",
    "download",
    "imshow",
    "load_annotated",
    "load_cifar_10",
    "load_cifar_100",
    "load_prune_data",
    "load_tiny_imagenet",
    "locate",
    "pad_collate",
    "pick_device",
    "show_batch",
]

# Imported on first use, so that the command line never waits for torch to load.
_NAMES_IN = {
    "auditing.items": ["audit"],
    "auditing.loader": ["audit_loader"],
    "course.checks": ["check"],
    "datasets": [
        "AnnotatedImages",
        "Cifar10",
        "Cifar100",
        "CsvImages",
        "CsvPixels",
        "Mnist",
        "TinyImageNet",
    ],
    "errors": ["DataError"],
    "loaders.annotated": ["load_annotated"],
    "loaders.device": ["pick_device"],
    "loaders.features": ["Batch"],
    "loaders.in_memory": ["TensorLoader"],
    "loaders.padding": ["BatchPAD", "pad_collate"],
    "loaders.ready_made": [
        "load_cifar_10",
        "load_cifar_100",
        "load_prune_data",
        "load_tiny_imagenet",
    ],
    "show": ["imshow", "show_batch"],
    "stats": ["channel_stats"],
    "store.downloading": ["download"],
    "store.locating": ["locate"],
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
