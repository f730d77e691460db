import warnings

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from helpers import check

from ..notebooks.reading import printed

COMPARE = "Compare what you return with what the exercise asks for."


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (NotImplementedError(), "not attempted yet."),
        (AssertionError("Count the\nrows."), "not right yet. Count the rows."),
        (KeyError(3), f"not right yet. The check stopped at KeyError: 3. {COMPARE}"),
    ],
)
def test_a_failure_prints_one_line_and_carries_on(error, verdict, capsys):
    with check("3.1"):
        raise error
    assert capsys.readouterr() == (f"Exercise 3.1: {verdict}\n", "")


def test_success_is_correct_and_warnings_stay_inside(capsys, recwarn):
    with check("3.1"):
        warnings.warn("deprecated", stacklevel=1)
    assert capsys.readouterr() == ("Exercise 3.1: correct!\n", "") and not recwarn


@pytest.mark.parametrize("error", [NotImplementedError, AssertionError])
@pytest.mark.parametrize("setting", [("HELPERS_STRICT", "1"), ("NBGRADER_EXECUTION", "autograde")])
def test_it_raises_when_marking(setting, error, monkeypatch):
    monkeypatch.setenv(*setting)
    with pytest.raises(error), check("3.1"):
        raise error


def test_an_interrupt_is_not_swallowed():
    with pytest.raises(KeyboardInterrupt), check("3.1"):
        raise KeyboardInterrupt


LESSON = """
from helpers import check
def halve(number):
    return number / 2
def apply(function, value):
    return function(value)
"""
STUB = "def count_images(batch):\n    raise NotImplementedError"
CHECK = """
with check("0.1"):
    def through_the_lesson(batch):
        return apply(count_images, batch)
    assert through_the_lesson([1]) != 2, "One is not two."
    two = [1, 2]
    assert count_images(two) == 2, "Count them."
"""
ANSWERS = {
    "count_images(batch):\n    raise NotImplementedError": "not attempted yet.\n",
    "count_images(batch):\n    return len(bacth)": (
        "Your code raised NameError: name 'bacth' is not defined. See line 2, in count_images: "
        "`return len(bacth)`. Did you mean: 'batch'?"
    ),
    "count_images(batch):\n    return [bacth for _ in batch]": "Did you mean: 'batch'?",
    "count_images(batch):\n    return batch.cuont(1)": "Did you mean: 'count'?",
    "count_images(batch):\n    return nowhere.size(batch)": "Is it defined, or imported",
    "count_images(batch):\n    return random.randint(2, 2)": "`import random`",
    "count_images(batch):\n    return len(two)": "name 'two' is not defined",
    "count_images(batch):\n    raise NotImplementedError\n    return len(batch)": "Delete the line",
    "count_images(batch):\n    pass\n    return halve(batch)": "line 3, in count_images",
    "count_images(batch):\n    assert 0, 'Mine'": "raised AssertionError: Mine. See line 2",
    "count_images(batch):\n    raise NotImplementedError('op')": "NotImplementedError: op. See",
    "count_images(batch):\n    len(batch)": "It returned nothing: count_images needs a return",
    "count_images(batch):\n    return 1": "not right yet. Count them.\n",
    "count_images():\n    return 1": "takes 0 positional arguments",
    "count_image(batch):\n    return len(batch)": "the check calls count_images: keep that name",
}


def test_in_a_notebook_a_mistake_is_shown_with_the_readers_own_line():
    sources = [LESSON, CHECK]
    for answer in ANSWERS:
        sources += [STUB, f"def {answer}", CHECK]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    NotebookClient(notebook).execute()
    never_ran, *verdicts = [printed(cell) for cell in notebook.cells if cell.source == CHECK]
    assert "'count_images' is not defined. Run all the cells above" in never_ran
    for verdict, expected in zip(verdicts, ANSWERS.values(), strict=True):
        assert expected in verdict and verdict.count("\n") == 1


BUGGY = """
def brighten(value):
    return value
class Cubes:
    def __init__(self, count):
        self.count = 0
"""
FIX_CHECK = """
with check("0.2"):
    halve = halve(8)
    assert brighten(1) == 2 and Cubes(halve).count == 4, "Fix both."
"""
SLIPS = {
    "def brigthen(value):\n    return value + 1": "You defined brigthen",
    "class Cube:\n    def __init__(self, count):\n        self.count = count": "You defined Cube,",
    "class Cubes:\n    def __int__(self, count):\n        self.count = count": "mean __init__?",
    "class Cubes:\n    def __init__(count):\n        self.count = count": "must be self",
}


def test_a_slip_in_a_definition_is_named_and_a_check_leaves_no_name_behind():
    sources = [LESSON]
    for slip in SLIPS:
        sources += [BUGGY, slip, FIX_CHECK]
    sources += ["assert halve(8) == 4"]
    sources += [STUB, CHECK, "assert 'through_the_lesson' not in globals()"]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    NotebookClient(notebook).execute()
    verdicts = [printed(cell) for cell in notebook.cells if cell.source == FIX_CHECK]
    for verdict, expected in zip(verdicts, SLIPS.values(), strict=False):
        assert expected in verdict
