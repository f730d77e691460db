import warnings

import pytest

from helpers import check


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (NotImplementedError(), "not attempted yet."),
        (AssertionError("Count the\nrows."), "not right yet. Count the rows."),
        (KeyError(3), "not right yet. Your code raised KeyError: 3"),
        (NotImplementedError("op"), "not right yet. Your code raised NotImplementedError: op"),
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
