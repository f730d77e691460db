"""The kinds of findings and notes about data, in the order of the report."""

from .findings import Kind

MISSING = Kind(
    "missing", "Files that are missing", "Put them back, or take them off the list.", "04"
)
UNREADABLE = Kind(
    "unreadable",
    "Images that cannot be read",
    "Copy them again, or take them out of the set.",
    "10",
)
BAD_LABEL = Kind(
    "bad-label",
    "Labels that are not one of the classes",
    "Correct them. With C classes, the labels run from 0 to C - 1. Return amounts, such as ages, "
    "as floats.",
    "04",
)
CLASS_MAPPING = Kind(
    "class-mapping",
    "Classes that are not numbered as in training",
    "Make one mapping from class to number, and use it for every split.",
    "06",
)
DUPLICATE = Kind(
    "duplicate", "Groups of identical images within a split", "Keep the largest of each.", "11"
)
LABEL_CONFLICT = Kind(
    "label-conflict",
    "Groups of identical images whose labels differ",
    "Look at each, and keep the one with the right label. Until then, leave them all out.",
    "11",
)
LEAK = Kind(
    "leak",
    "Images that are also in an earlier split",
    "Leave each out of the earlier split, or the score will be too high. A test set stays whole.",
    "07",
)
NEAR_LEAK = Kind(
    "near-leak",
    "Images with a near copy in an earlier split",
    "Look at the pairs. Leave the earlier split's image of each true pair out, or split again "
    "so that each scene lies in one split only.",
    "11",
)
ODD_LABELS = Kind(
    "odd-labels",
    "Classes that look like typos, joined labels or ids",
    "Spell each class in one way, and give each image one. Check above that the labels come from "
    "the right column or folders.",
    "10",
)
SKIPPED = Kind(
    "skipped",
    "Images, label tables and folders that were not read",
    "If they are data, give their folder or table as a path of its own, or list the images in a "
    "table; save other formats as PNG or CSV first. If not, move them out of the folder.",
    "10",
)

NEAR_COPIES = Kind("near-copies", "Groups of near copies within a split")
CLASS_COUNTS = Kind("class-counts", "Labelled images")
EMPTY_CLASSES = Kind("empty-classes", "Classes with no image in a split")
RARE_CLASSES = Kind("rare-classes", "Classes with under a tenth of the usual number of images")
UNLABELLED = Kind("unlabelled", "Images with no label")
CLUTTER = Kind("clutter", "Hidden files and folders that ImageFolder would take for data")
NOT_CHECKED = Kind("not-checked", "Things that the audit recognised and does not check")
MODES = Kind("modes", "Different modes")
SIZES = Kind("sizes", "Different sizes")
BLANK = Kind("blank", "Images of a single colour")

KINDS = [value for value in list(globals().values()) if isinstance(value, Kind)]
