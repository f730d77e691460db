"""Lesson 22's recipes: a table of numbers and categories, and windows over time series."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from helpers import locate

from .making import paste

PENGUINS = locate("tables") / "penguins.csv"
MEASURES = ["body_mass_g", "bill_length_mm"]


@pytest.fixture(scope="module")
def names():
    return paste(9, 22)


@pytest.fixture
def write(tmp_path):
    def write(*lines, encoding="utf-8", end="\n"):
        (tmp_path / "table.csv").write_bytes((end.join(lines) + end).encode(encoding))
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def table(names):
    defaults = {"target": "y", "task": "classification", "numbers": ["x"]}
    return lambda path, **options: names["table_loaders"](path, **defaults | options)


@pytest.fixture
def windows(names):
    """Return the training and validation windows of x, as lists in the file's own unit."""

    def windows(path, **options):
        defaults = {"time": "t", "time_format": "%Y-%m-%d", "step": "D", "length": 2}
        defaults |= {"inputs": ["x"], "targets": ["x"]}
        *loaders, scale = names["window_loaders"](path, **defaults | options)
        mean, std = scale["mean"]["x"], scale["std"]["x"]
        return [
            [(torch.cat(item)[:, 0] * std + mean).round().tolist() for item in loader.dataset]
            for loader in loaders
        ]

    return windows


def counting(times):
    return ["t,x", *(f"{time},{number}" for number, time in enumerate(times))]


def days(count):
    return pd.date_range("2024-01-01", periods=count).strftime("%Y-%m-%d")


@pytest.mark.parametrize(
    ("lines", "saving", "options"),
    [
        (["x,c", "1234.5,NA", ",None"], {}, {}),
        (["x,c", "1234.5,NA", ",None"], {"encoding": "utf-8-sig", "end": "\r\n"}, {}),
        (["x , c,", ' 1.2345e3 , "NA",', "", ",,", ",None,"], {}, {}),
        (["x;c", "1234,5;NA", ";None"], {}, {"sep": ";", "decimal": ","}),
        (["x\tc", "1234.5\tNA", "\tNone"], {}, {"sep": "\t", "decimal": "."}),
        (["x,c", '"1234,5",NA', "NA,None"], {}, {"decimal": ",", "gaps": ["NA"]}),
        (["x,c", "1234.5,NA", "-999,None"], {}, {"gaps": ["-999"]}),
        (["x,c", "1234.5,NA", "-999.0,None"], {}, {"gaps": ["NA", "-999"]}),
        (["x;c", "1234,5;NA", "-999,00;None"], {}, {"sep": ";", "decimal": ",", "gaps": ["-999"]}),
    ],
)
def test_files_as_people_save_them(names, write, lines, saving, options):
    rows = names["read_named_columns"](write(*lines, **saving), ["x"], ["c"], **options)
    np.testing.assert_array_equal(rows["x"], [1234.5, np.nan])
    assert rows["c"].tolist() == ["NA", "None"]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["x;c", "1;a"], {}, "pass sep=';'"),
        (["x\tc", "1\ta"], {}, r"sep='\\t'"),
        (["x;c", "1,5;a"], {}, "pass sep=';'"),
        (["x;c", "1.234;a"], {"sep": ";"}, "Pass decimal="),
        (["x;c", "1.234;a"], {"sep": ";", "decimal": ","}, "'1.234'.*thousands"),
        (["x,c", '"1,234.5",a'], {}, "thousands"),
        (["x,c", '"1,5",a'], {}, "decimal=','"),
        (["x,c", "1,a", "", "inf,b"], {}, "Row 4: x is 'inf'"),
        (["x,c", "?,a"], {"gaps": ["NA"]}, r"gaps=\['NA', '\?'\]"),
        (["x,c", "-999,a"], {"gaps": [-999]}, "list of texts"),
        (["x,c", "1,a"], {"gaps": "NA"}, "list of texts"),
        (["x,c", "True,a"], {}, "as 1 and 0. Other words are categories"),
        (["x,c", "1,5,a"], {}, "names on line 1"),
        (["Sales,", "x,c", "1,a"], {}, "names on line 1"),
        (["x,x,c", "1,2,a"], {}, "needs one column 'x'"),
        ([], {}, "names on line 1"),
    ],
)
def test_unclear_files_are_refused(names, write, lines, options, message):
    with pytest.raises(ValueError, match=message):
        names["read_named_columns"](write(*lines), ["x"], ["c"], **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused(names, write, encoding):
    with pytest.raises(ValueError, match="UTF-8"):
        names["read_named_columns"](write("x,c", "1,niño", encoding=encoding), ["x"], ["c"])


def test_inputs_equal_scikit_learns_fitted_on_training(table, names, tmp_path, capsys):
    penguins = pd.read_csv(PENGUINS).rename_axis("y").reset_index()  # the target names the row
    penguins.to_csv(path := tmp_path / "numbered.csv", index=False)
    *loaders, plan = table(path, task="regression", numbers=MEASURES, categories=["island"])
    assert "left out: ['species', 'bill_depth_mm'" in capsys.readouterr().out
    inputs, targets = zip(*(loader.dataset.tensors for loader in loaders), strict=True)
    assert targets[0].shape == (275, 1) and targets[0].dtype == inputs[0].dtype == torch.float32
    rows = [(one[:, 0] * plan["target_std"] + plan["target_mean"]).round() for one in targets]
    assert sorted(torch.cat(rows).tolist()) == list(range(344))
    assert abs(targets[0].mean()) < 1e-6

    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    theirs = make_column_transformer((scaler, MEASURES), (OneHotEncoder(), ["island"]))
    expected = theirs.fit(penguins.iloc[rows[0].long().tolist()]).transform(penguins)
    assert np.allclose(torch.cat(inputs).numpy(), expected[torch.cat(rows).long()], atol=1e-6)

    plan = json.loads(json.dumps(plan))
    new = names["read_named_columns"](path, plan["numbers"], plan["categories"])
    assert np.allclose(names["encode_rows"](new, plan).numpy(), expected, atol=1e-6)


def test_penguins_go_into_lesson_09s_loop(table, names):
    train, val, plan = table(PENGUINS, target="species", numbers=MEASURES, gaps=["NA"])
    assert val.dataset.tensors[1].bincount().tolist() == [30, 14, 25]
    model = torch.nn.Linear(2, len(plan["classes"]))
    inputs, labels = train.dataset.tensors
    centres = torch.stack([inputs[labels == label].mean(dim=0) for label in range(3)])
    model.load_state_dict({"weight": centres, "bias": -centres.square().sum(dim=1) / 2})
    assert names["run_epoch"](model, val)[1] > 0.8


def test_constant_columns_and_unseen_categories(table, names, write, capsys):
    path = write("x,c,y", *["0.1,NA,a", "0.1,01,b", ",,a"] * 7)
    train, _, plan = table(path, categories=["c"])
    assert train.dataset.tensors[0][:, 0].abs().max() < 1e-6
    assert plan["categories"] == {"c": ["01", "", "NA"]}
    new = names["read_named_columns"](write("c,x", "NA,1.1", "Peru,"), ["x"], ["c"])
    assert np.allclose(names["encode_rows"](new, plan).numpy(), [[1, 0, 0, 1], [0, 0, 0, 0]])
    assert "unseen categories become all zeros: ['Peru']" in capsys.readouterr().out


@pytest.mark.parametrize("form", ["{}", "{}.0", "{:02}", '"{},0"'])
def test_classes_0_to_11_keep_their_numbers(table, write, form):
    *loaders, plan = table(write("x,y", *[f"{n},{form.format(n)}" for n in range(12)] * 5))
    _, mean, std = plan["numbers"]["x"]
    for inputs, labels in (loader.dataset.tensors for loader in loaders):
        assert labels.tolist() == (inputs[:, 0] * std + mean).round().tolist()


def test_numbers_are_sorted_by_value_and_before_words(table, write):
    plan = table(write("x,y", *["1,other", "1,10", "1,2", "1,-1", "1,any"] * 5))[2]
    assert plan["classes"] == ["-1", "2", "10", "any", "other"]


def test_hashes_and_long_ids_are_not_taken_for_one_number(table, write):
    ids = ["0e12", "0e34", "12345678901234567890", "12345678901234567891"]
    assert table(write("x,y", *[f"1,{name}" for name in ids] * 5))[2]["classes"] == ids


@pytest.mark.parametrize("options", [{"target": "c"}, {"categories": ["c"]}])
def test_one_number_in_two_spellings_is_refused(table, write, options):
    def saved(spelling):
        return write("x,c,y", *["1,0,a", "2,1,b", "3,other,a", f"4,{spelling},b"] * 5)

    with pytest.raises(ValueError, match=r"c has both '1' and '1\.0'.*one way.*add a letter"):
        table(saved("1.0"), **options)
    for spelling, count in [("1", 3), ("v1.0", 4)]:
        plan = table(saved(spelling), **options)[2]
        assert len(plan["categories"].get("c", plan["classes"])) == count


@pytest.mark.parametrize("word", ["NA", "None"])
def test_a_class_that_may_be_a_gap_is_asked_about(table, write, word, capsys):
    path = write("x,y", *["1,a", "2,b", f"3,{word}", "4,"] * 5)
    with pytest.raises(ValueError, match=rf"Row 4: .*gaps=\['{word}'\].*gaps=\[\]"):
        table(path)
    assert table(path, gaps=[])[2]["classes"] == [word, "a", "b"]
    assert table(path, gaps=[word])[2]["classes"] == ["a", "b"]
    assert "Left out 10 rows with no target" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": None}, "task='classification'"),
        ({"numbers": "x"}, "in lists"),
        ({"numbers": []}, "in lists"),
        ({"numbers": ["x", "y"]}, "'y' twice"),
        ({"numbers": ["empty"]}, "empty has only gaps"),
        ({"categories": ["id"]}, "id has 1200 categories"),
        ({"target": "id"}, "Check task="),
        ({"val_fraction": 0}, "val_fraction="),
    ],
)
def test_wrong_roles_are_refused(table, write, options, message):
    with pytest.raises(ValueError, match=message):
        table(write("id,x,y,empty", *(f"{n},1,{n % 2}," for n in range(1500))), **options)


def test_windows_cross_no_gap_series_or_split(windows, write, capsys):
    rows = [f"{day},NA,{number}" for number, day in enumerate(days(10))]
    rows += [f"{day},b,{100 + number}" for number, day in enumerate(days(10))]
    rows[13] = "2024-01-04,b,"
    del rows[1]
    path = write("t,shop,x", *np.random.default_rng(0).permutation(rows))
    train, val = windows(path, series=["shop"], val_fraction=0.3)
    assert train == [[2, 3, 4], [3, 4, 5], [4, 5, 6], [100, 101, 102], [104, 105, 106]]
    assert val == [[7, 8, 9], [107, 108, 109]]
    said = capsys.readouterr().out
    assert "2 rows are in no window" in said and "between rows: 1" in said
    with pytest.raises(ValueError, match="repeats a time.*series="):
        windows(path)


def test_a_series_that_starts_as_another_ends_is_not_joined_to_it(windows, write):
    path = write("t,shop,x", *(f"{n},{'ab'[n > 3]},{n}" for n in range(10)))
    train, _ = windows(path, series=["shop"], time_format=None, step=1, val_fraction=0.3)
    assert train == [[0, 1, 2], [1, 2, 3], [4, 5, 6]]


def test_windows_are_views_scaled_by_the_training_rows(names, write):
    path = write("t,x,y,fixed", *(f"{n},{n},{n * n},0.1" for n in range(51)))
    columns = {"inputs": ["fixed", "x"], "targets": ["y"], "length": 5, "horizon": 3}
    train, val, scale = names["window_loaders"](path, time="t", time_format=None, step=1, **columns)
    assert scale["mean"]["x"] == 19.5 and scale["std"]["x"] == pytest.approx(np.arange(40).std())
    inputs, targets = next(iter(val))
    assert inputs.shape == (4, 5, 2) and inputs[..., 0].abs().max() < 1e-6
    restored = targets[0, :, 0] * scale["std"]["y"] + scale["mean"]["y"]
    assert restored.round().tolist() == [45**2, 46**2, 47**2]
    assert train.dataset[0][0].untyped_storage().nbytes() == 51 * 2 * 4
    assert len(train.dataset) == 33 and [len(batch[0]) for batch in train] == [32]
    assert b"__main__" not in pickle.dumps(train.dataset)  # so spawned workers can load it


@pytest.mark.parametrize(
    ("start", "step", "time_format", "zone"),
    [
        ("2023-01-01", "MS", "%d/%m/%Y", None),
        ("2023-01-31", "ME", "%m/%d/%Y", None),
        ("2023-01-15", pd.DateOffset(months=1), "%Y-%m-%d", None),
        ("2024-01-06", "7D", "%Y%m%d", None),
        ("2024-01-01", "B", "%d.%m.%Y", None),
        ("2024-01-01", "15min", "%Y-%m-%dT%H:%M", None),
        ("2024-03-30 20:00", "h", "%Y-%m-%d %H:%M:%S%z", "Europe/Berlin"),
        ("2024-10-26 20:00", "h", "%Y-%m-%d %H:%M:%S%z", "Europe/Berlin"),
    ],
)
def test_calendar_steps_and_clock_changes(windows, write, start, step, time_format, zone):
    lines = counting(pd.date_range(start, periods=20, freq=step, tz=zone).strftime(time_format))
    del lines[1 + 12]
    train, val = windows(write(*lines), time_format=time_format, step=step)
    assert train + val == [[n, n + 1, n + 2] for n in [*range(10), 13, 16, 17]]


def test_the_advice_on_holidays_works(windows, write):
    open_days = pd.bdate_range("2024-01-01", periods=60).delete(slice(5, None, 6))
    with pytest.raises(ValueError, match="holidays, number the days.*time_format=None, step=1"):
        windows(write(*counting(open_days.date)), step="B", length=8)
    train, val = windows(write(*counting(range(50))), time_format=None, step=1, length=8)
    assert train + val == [list(range(n, n + 9)) for n in [*range(32), 40, 41]]


@pytest.mark.parametrize("seconds_late", [[0, 1] * 10, range(20)])
def test_the_advice_on_a_sensors_uneven_times_works(windows, write, seconds_late):
    times = pd.date_range("2024", periods=20, freq="min") + pd.to_timedelta(seconds_late, unit="s")
    options = {"time_format": "%Y-%m-%d %H:%M:%S", "step": "min"}
    with pytest.raises(ValueError, match=r"(?i)round \w+ times to the step"):
        windows(write(*counting(times)), **options)
    train, val = windows(write(*counting(times.round("min"))), **options)
    assert train + val == [[n, n + 1, n + 2] for n in [*range(14), 16, 17]]


def test_clock_changes_that_cannot_be_read_are_refused(windows, write):
    hours = pd.date_range("2024-10-26 20:00", periods=20, freq="h", tz="Europe/Berlin")
    options = {"time_format": "%Y-%m-%d %H:%M", "step": "h"}
    with pytest.raises(ValueError, match="Row 9 repeats a time.*UTC"):
        windows(write(*counting(hours.strftime("%Y-%m-%d %H:%M"))), **options)
    in_utc = hours.tz_convert("UTC").strftime("%Y-%m-%d %H:%M")
    assert len(windows(write(*counting(in_utc)), **options)[0]) == 14

    midnights = pd.date_range("2024-03-25", periods=20, tz="Europe/Berlin")
    with pytest.raises(ValueError, match="only dates"):
        windows(write(*counting(midnights)), time_format="%Y-%m-%d %H:%M:%S%z")
    assert len(windows(write(*counting(midnights.date)))[0]) == 14


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_format": None}, "time_format='%Y-%m-%d'"),
        ({"time_format": "mixed"}, "time_format='%Y-%m-%d'"),
        ({"step": 1}, "step='D'"),
        ({"time_format": "%Y-%m-%d"}, "Row 2: '01/01/2023' does not fit"),
        ({"time_format": None, "step": 1}, "Row 2: '01/01/2023' does not fit.*whole numbers"),
        ({"time_format": "%m/%d/%Y"}, "less than a step.*time_format="),
        ({"step": "D"}, "3 rows in sequence.*step="),
        ({"length": 30}, "lower length="),
        ({"horizon": 0}, "horizon"),
        ({"series": "shop"}, "as lists"),
        ({"gaps": [str(number) for number in range(24)]}, "No row has"),
    ],
)
def test_unclear_times_are_refused(windows, write, options, message):
    path = write(*counting(pd.date_range("2023", periods=24, freq="MS").strftime("%d/%m/%Y")))
    with pytest.raises(ValueError, match=message):
        windows(path, **{"time_format": "%d/%m/%Y", "step": "MS"} | options)


def test_both_are_seeded_and_leave_the_global_generators_alone(table, names):
    def batches(seed):
        rows = table(PENGUINS, target="species", numbers=MEASURES, gaps=["NA"], seed=seed)
        options = {"time": "date", "time_format": "%Y-%m-%d", "step": "7D", "length": 8}
        options |= {"inputs": ["co2"], "targets": ["co2"], "seed": seed}
        weeks = names["window_loaders"](locate("tables") / "co2.csv", **options)
        return [next(iter(loader))[0].tolist() for loader in [*rows[:2], *weeks[:2]]]

    before = torch.get_rng_state(), pickle.dumps(np.random.get_state())
    first = batches(0)
    assert first == batches(0)
    assert [a == b for a, b in zip(first, batches(1), strict=True)] == [False, False, False, True]
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == pickle.dumps(np.random.get_state())
