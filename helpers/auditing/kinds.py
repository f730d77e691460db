"""Every kind of finding and note: what its count counts, and what to do about it."""

from typing import NamedTuple


class Fault(NamedTuple):
    what: str
    cure: str
    lesson: str


FAULTS = {
    "missing": Fault("Files that are missing", "Put them back, or take them off the list.", "04"),
    "unreadable": Fault(
        "Images that cannot be read", "Copy them again, or take them out of the set.", "10"
    ),
    "bad-label": Fault(
        "Labels that are not one of the classes",
        "Correct them. With C classes, the labels run from 0 to C - 1.",
        "04",
    ),
    "class-mapping": Fault(
        "Classes that are not numbered as in training",
        "Make one mapping from class to number, and use it for every split.",
        "06",
    ),
    "duplicate": Fault(
        "Groups of identical images within a split", "Keep one image of each group.", "17"
    ),
    "label-conflict": Fault(
        "Groups of identical images whose labels differ",
        "Look at each, and keep the one with the right label.",
        "17",
    ),
    "leak": Fault(
        "Images that are also in an earlier split",
        "Keep each in one split only, or the score will flatter the model.",
        "07",
    ),
    "missed-samples": Fault(
        "Samples left out of an epoch",
        "Check the sampler and drop_last, and start afresh in __iter__. To use only a part of a "
        "dataset, make a Subset.",
        "11",
    ),
    "repeated-samples": Fault(
        "Repeats within an epoch",
        "Do not top up the last batch or draw with replacement, and give each worker of an "
        "IterableDataset its own share.",
        "11",
    ),
    "same-order": Fault(
        "Samples that are shuffled into the same order in every epoch",
        "Seed the generator once, not before each epoch. A DistributedSampler needs "
        "set_epoch(epoch) in your loop.",
        "03",
    ),
    "same-augmentation": Fault(
        "Ways in which the random changes repeat",
        "Draw from torch's global generator in __getitem__. Do not seed it there, and keep no "
        "generator on the dataset: every worker starts from a copy of it.",
        "14",
    ),
    "random-transform": Fault(
        "Evaluation images that change from one pass to the next",
        "Give this split a dataset of its own, with no random transform.",
        "07",
    ),
    "one-class-batches": Fault(
        "Batches that hold a single class", "Shuffle the training data.", "03"
    ),
    "unscaled": Fault(
        "Batches whose values look unscaled",
        "Convert to uint8, and then to floats in 0..1, before Normalize.",
        "01",
    ),
    "scaled-twice": Fault(
        "Batches whose values look scaled twice",
        "Divide by 255 once and normalise once. Make int64 pixels uint8 before scaling them.",
        "01",
    ),
    "not-finite": Fault(
        "Batches with NaN or infinite values",
        "Look for a std of 0, a division by 0, or an empty cell in a table.",
        "07",
    ),
    "channels-last": Fault(
        "Batches with the channels last", "Move them with permute, or use v2.ToImage.", "01"
    ),
    "float-labels": Fault(
        "Batches whose class labels are floats", "Return each label as an int.", "04"
    ),
}

NOTES = {
    "class-counts": "Labelled images",
    "empty-classes": "Classes with no image in a split",
    "rare-classes": "Classes with under a tenth of the usual number of images",
    "unlabelled": "Images with no label",
    "clutter": "Hidden files and folders, passed over here, that ImageFolder would trip on",
    "modes": "Different modes",
    "sizes": "Different sizes",
    "blank": "Images of a single colour",
    "not-shuffled": "Samples that come in the same order in every epoch",
    "sampling": "Samples that this rank, sampler or drop_last leaves out of an epoch by design",
    "cut-short": "Samples after which the audit stopped each epoch",
}
