"""Lesson 22's recipes: a table of numbers and categories, and windows over time series."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.preprocessing import StandardScaler

from .making import paste

DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def names():
    return paste(22)


@pytest.fixture
def train():
    columns = {"x": [1, 2, 9, None], "fixed": 5, "c": list("bab") + [None], "y": list("uvvu")}
    return pd.DataFrame(columns, index=[70, 50, 30, 10])


def load(names, table, *target, **options):
    encoder = names["fit_table_encoder"](table, ["x"], ["c"])
    return names["table_loader"](table, encoder, *target, **options)


def test_new_rows_are_encoded_by_the_training_rows(names, train):
    encoder = names["fit_table_encoder"](train, ["x", "fixed"], ["c"])
    val = pd.DataFrame({"y": ["v", "u"], "c": ["b", "new"], "fixed": 5, "x": [None, 100]})
    with pytest.warns(UserWarning, match="unknown"):
        ((inputs, labels),) = names["table_loader"](val, encoder, "y", ["v", "u"])
    low, high = (np.array([2, 100]) - 3.5) / np.std([1, 2, 9, 2])
    assert np.allclose(inputs.numpy(), [[low, 0, 0, 1, 0], [high, 0, 0, 0, 0]])
    assert inputs.dtype == torch.float32 and labels.dtype == torch.int64
    assert labels.tolist() == [0, 1]


def test_amounts_are_a_float32_column_and_stay_with_their_rows_when_shuffled(names):
    table = pd.DataFrame({"x": range(30), "c": "a", "y": range(30)}).iloc[::-1]
    ((inputs, targets),) = load(names, table, "y", train=True)
    assert targets.shape == (30, 1) and targets.dtype == torch.float32
    assert targets[:, 0].tolist() != table["y"].tolist()
    assert torch.equal(inputs[:, 0].argsort(), targets[:, 0].argsort())


@pytest.mark.parametrize("cell", ["#N/A", "1,050", "-200,0", np.inf])
@pytest.mark.parametrize("column", ["x", "y"])
def test_a_cell_that_is_no_number_is_refused_with_its_row(names, train, column, cell):
    table = train.assign(y=1).assign(**{column: [1, cell, 2, 3]})
    with pytest.raises(ValueError, match=rf"\n50 +{cell}\n"):
        load(names, table, "y")


@pytest.mark.parametrize("classes", [None, ["1", "2"]])
@pytest.mark.parametrize("last_line", ["Total,3,,", "c,3,a,#N/A"])
def test_a_row_with_no_target_is_refused(names, last_line, classes):
    table = pd.read_csv(io.StringIO(f"id,x,c,y\na,1,a,1\nb,2,b,2\n{last_line}"), dtype={"y": str})
    with pytest.raises(ValueError, match=r"\n2 +NaN"):
        load(names, table, "y", classes)


@pytest.mark.parametrize(
    ("columns", "target", "offender"),
    [
        ({"y": ["Cat", "cat", "dog", "dog"]}, ("y", ["Cat", "cat", "dog"]), "'Cat', 'cat'"),
        ({"c": ["cat ", "cat", "dog", "dog"]}, ("y", ["u", "v"]), "'cat ', 'cat'"),
        ({"y": ["ball", "ball flower"] * 2}, ("y", ["ball", "flower"]), "50 +ball flower"),
        ({"x": np.nan}, ("y", ["u", "v"]), "^x "),
        ({"c": "a"}, ("c", ["a"]), "^c "),
    ],
)
def test_faulty_columns_are_refused(names, train, columns, target, offender):
    with pytest.raises(ValueError, match=offender):
        load(names, train.assign(**columns), *target)


def test_an_id_is_refused_as_a_category(names):
    with pytest.raises(ValueError, match="^id "):
        names["fit_table_encoder"](pd.DataFrame({"id": range(1001)}), [], ["id"])


def test_the_range_shows_a_code_for_missing(names, train, capsys):
    names["fit_table_encoder"](train.fillna({"x": -200}), ["x"], [])
    assert "-200" in capsys.readouterr().out


def counting(count, freq="D", start="2024-01-01", **options):
    return pd.DataFrame(
        {"t": pd.date_range(start, None, count, freq, **options), "x": range(count)}
    )


def windows(names, table, step=DAY, **options):
    """Return the windows of two inputs and a target, in the table's own unit."""
    scaler = StandardScaler().fit(table[["x"]])
    loader = names["window_loader"](table, scaler, "t", step, 2, 1, **options)
    scaled = torch.cat([torch.cat(batch, dim=1)[:, :, 0] for batch in loader]).numpy()
    return (scaled * scaler.scale_ + scaler.mean_).round().tolist()


def test_windows_cross_no_gap_and_no_series(names):
    table = counting(14).assign(shop=list("aaaaaaaaaabbbb"))  # b opens as a closes
    table = table.drop(3).replace({"x": {7: np.nan}}).sample(frac=1, random_state=0)
    assert windows(names, table, series="shop") == [[n, n + 1, n + 2] for n in (0, 4, 10, 11)]


def test_series_that_share_their_times_must_be_named(names):
    table = pd.concat([counting(3).assign(shop="a"), counting(3).assign(shop="b", x=[7, 8, 9])])
    with pytest.raises(ValueError, match=r"(?s)series=.*2024-01-03"):
        windows(names, table)
    assert windows(names, table, series="shop") == [[0, 1, 2], [7, 8, 9]]


@pytest.mark.parametrize(
    ("table", "step"),
    [
        (counting(8, "MS"), pd.DateOffset(months=1)),
        (counting(8, "h", "2024-10-27", tz="Europe/Berlin"), pd.Timedelta(hours=1)),
    ],
)
def test_months_and_a_change_of_the_clocks(names, table, step):
    assert windows(names, table, step) == [[n, n + 1, n + 2] for n in range(6)]


def test_batches_are_time_by_column_and_scaled_by_the_training_rows(names):
    table = counting(20).assign(y=lambda rows: -rows["x"])
    scaler = StandardScaler().fit(table[:10][["y", "x"]])
    ((inputs, targets),) = names["window_loader"](table[10:], scaler, "t", DAY, 5, 3)
    assert inputs.shape == (3, 5, 2) and targets.shape == (3, 3, 2)
    expected = (np.array([15, 16, 17]) - 4.5) / np.arange(10).std()
    assert np.allclose(targets[0].numpy(), np.column_stack([-expected, expected]))


def test_only_training_windows_are_shuffled(names):
    shuffled = windows(names, counting(40), train=True)
    assert shuffled != sorted(shuffled) == windows(names, counting(40))


def test_the_range_shows_a_wrong_century(names, capsys):
    table = counting(8, start="1968-12-28")
    table["t"] = pd.to_datetime(table["t"].dt.strftime("%d/%m/%y"), format="%d/%m/%y")
    windows(names, table)
    assert "2068-12-31" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("table", "offender"),
    [
        (counting(5).astype({"t": str}), "to_datetime"),
        (counting(5).reindex(range(6)), r"\n5 +NaT"),  # as a row of totals leaves it
        (counting(5, "12h"), "2024-01-01 12:00"),
        (counting(5, "7D"), "step="),
        (counting(2), "length="),
    ],
)
def test_times_that_do_not_fit_are_refused(names, table, offender):
    with pytest.raises(ValueError, match=offender):
        windows(names, table)
