"""Reading that changes what the dataset has stored."""

from collections.abc import Iterator

from ..epochs import Run, run_epoch, with_batches
from ..findings import Issue, Kind

STORED_DATA_CHANGES = Kind(
    "stored-data-changes",
    "Samples that come out differently once they have been read",
    advice="Something works in place on the stored data. Remove inplace=True and operators like "
    "/=, or clone the sample first.",
    lesson="07",
)
KINDS = [STORED_DATA_CHANGES]

_SAMPLES_TO_PROBE = 16


def check(run: Run) -> Iterator[Issue]:
    count = drifting_samples(run)
    yield Issue(STORED_DATA_CHANGES, "of the first few that were tried", weight=count)


def drifting_samples(run: Run) -> int:
    """Read a few samples twice with the same random numbers, and count those that differ.

    A cache also changes what is stored, but not what comes out. A generator that the audit cannot
    reach changes what comes out, but not what is stored.
    """
    probe = run.loader
    if run.first.indices is not None:
        chosen = list(dict.fromkeys(run.first.indices))[:_SAMPLES_TO_PROBE]
        probe = with_batches(run.loader, [chosen])
        # A worker would change only its own copy, where we cannot look.
        vars(probe).update(num_workers=0, persistent_workers=False, timeout=0)
    elif run.before.iterators or not run.before.data_has_changed():
        return 0

    run.before.restore()
    try:
        fresh = run_epoch(probe, most_samples=1).digests
    except Exception:  # a dataset that works only in a worker
        return 0
    for _ in range(3):  # with other random numbers, since erasing one place twice changes nothing
        run_epoch(probe, most_samples=1)
    run.before.rewind()
    again = run_epoch(probe, most_samples=1).digests
    changed = sum(one != other for one, other in zip(fresh, again, strict=False))
    return changed if changed and run.before.data_has_changed() else 0
