"""What is skipped, shifted or converted needs evidence, in training and in new rows."""

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

from desip.core.errors import InputError
from desip.data.columns import Columns
from desip.data.reading.again import Reading
from desip.data.recipe import Recipe
from desip.data.table import load_table
from desip.estimators.inputs import check_y

RNG = np.random.default_rng(0)
SALES = pd.DataFrame(
    {
        "town": np.repeat(["Ay", "Bee", "Cee", "Dee"], [12, 1, 2, 15]),
        "shop": np.resize(["north", "south"], 30),
        "kg": RNG.integers(10, 50, 30) / 10,
        "y": RNG.integers(1000, 9000, 30),
    }
)
AMOUNTS = SALES[["kg", "y"]].assign(x=SALES["y"] % 97)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, "utf-8")
        return load_table(tmp_path / name, Recipe("y", **options))

    return read


@pytest.fixture
def again(tmp_path, read):
    def again(text, trained=AMOUNTS, **options):
        (tmp_path / "new.csv").write_text(text, "utf-8")
        rows, notes = read(trained).reading.read(tmp_path / "new.csv", Recipe("", **options))
        return rows.whole(), notes

    return again


def with_x(cells):
    return SALES.assign(x=np.resize(cells, 30))


@pytest.mark.parametrize("written", [{"sep": " "}, {"quoting": 2}])
def test_row_names_are_counters_or_quoted(read, written):
    table = read(SALES.rename(index=str).to_csv(index_label=False, **written))
    assert list(table.targets) == list(SALES["y"])
    assert any("first cell for its name" in note for note in table.notes)


def test_an_unquoted_separator_does_not_shift_columns(read, again):
    with pytest.raises(InputError, match="Row 2 has more cells"):
        read("id,y\n" + "".join(f"{row},{y:,}\n" for row, y in SALES["y"].items()))
    with pytest.raises(InputError, match="Row 2 has more cells"):
        again("kg,x\n2.5,1,250\n3.5,2,250\n")


def summary(part, town, shop=None, how="sum"):
    return pd.DataFrame([{"town": town, "shop": shop, **part[["kg", "y"]].agg(how).round(2)}])


TOWNS = list(SALES.groupby("town"))
TOTAL = summary(SALES, "Total")
ABOVE = [one for town, part in TOWNS for one in (summary(part, f"{town} Total"), part)]
BELOW = [one for town, part in TOWNS for one in (part, summary(part, f"{town} Total"))]
ROLLUP = [one for town, part in TOWNS for one in (part, summary(part, town))]
STATISTICS = [summary(SALES, how.title(), how=how) for how in ("max", "min", "count", "mean")]


@pytest.mark.parametrize(
    "parts",
    [
        [TOTAL, SALES],
        ABOVE,
        [TOTAL, *ABOVE],
        [*ABOVE, TOTAL],
        [TOTAL, *BELOW],
        [*ROLLUP, summary(SALES, None)],
        [SALES, TOTAL, *STATISTICS],
    ],
)
def test_summaries_are_skipped_wherever_they_stand(read, parts):
    assert list(read(pd.concat(parts)).targets) == list(SALES["y"])


def test_rows_that_only_look_like_summaries_stay(read):
    frame = SALES.copy()
    frame.loc[29, "town"] = "Max"
    frame.loc[1] = ["Ay", None, *frame.loc[0, ["kg", "y"]]]
    assert list(read(frame).targets) == list(frame["y"])


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("id", [*range(15), *range(14, 29)], False),
        ("ticket", [*range(0, 45, 3), *range(42, 87, 3)], False),
        ("", [*range(10)] * 3, False),
        ("day", [*range(10)] * 3, True),
        ("age", sorted([*range(20, 45), *range(30, 35)]), True),
    ],
)
def test_a_repeat_does_not_make_a_counter_an_input(read, name, cells, kept):
    assert read(SALES.assign(**{name: cells})).frame.shape[1] == 3 + kept


def test_percent_is_a_unit(read, again):
    assert list(read(with_x(["0", "29%"])).frame["x"].iloc[:2]) == [0, 0.29]
    with pytest.raises(InputError, match="Row 2 of column 'x' holds '14', whose unit"):
        read(with_x(["14", "29%"]))
    with pytest.raises(InputError, match=r"holds '30%'.*had no unit"):
        again("kg,x\n1,30%\n")
    with pytest.raises(InputError, match=r"holds '30'.*had '%'"):
        again("kg,x\n1,30\n", with_x(["14%", "29%"])[["kg", "x", "y"]])


def test_another_separator_puts_the_decimal_mark_in_doubt(again):
    with pytest.raises(InputError, match=r"holds '1\.250'.*`decimal`"):
        again("kg;x\n2;1.250\n")
    assert again("kg;x\n2;1.250\n", decimal=".")[0]["x"][2] == 1.25
    assert again("kg;x\n2.5;1.250\n")[0]["x"][2] == 1.25


def test_a_reading_that_differs_from_training_is_noted(again):
    frame, notes = again("kg;x\n2,5;1.250\n")
    assert frame["x"][2] == 1250
    assert notes[0].startswith("Read ['kg', 'x'] with ',' as the decimal mark, unlike")
    _, notes = again("x\n03/24/2021\n", with_x(["24/03/2021", "25/04/2021"])[["x", "y"]])
    assert notes[0].startswith("Read ['x'] with the month first, unlike")


def test_merged_cells_fill_their_rows(tmp_path):
    SALES.to_excel(path := tmp_path / "merged.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A13")
    book.save(path)
    assert list(load_table(path, Recipe("y")).frame["town"]) == list(SALES["town"])


def test_a_chosen_century_is_told(read, again):
    due = with_x(["13-Aug-24", "08-Mar-54"])[["x", "y"]]
    assert read(due).notes[0].startswith("Took the two-digit years in 'x' for 1924 to 1954.")
    frame, notes = again("x\n2028-06-15\n", due)
    assert frame["x"][2].year == 2028
    assert "two-digit years were taken for 1924 to 1954" in notes[0]


SPELLINGS = [
    (["2E5", "1E1", "3E10"], "2E5"),
    (["2E+5", "1.5E1"], 2e5),
    (["10.2015", "07.2015", "06.2019"], pd.Timestamp("2015-10-01")),
    (["10.2015", "7.2015", "6.3019"], 10.2015),
    (["10/2015", "07/2016"], pd.Timestamp("2015-10-01")),
    (["Oct-15", "Jul-16"], pd.Timestamp("2015-10-01")),
    (["2015年10月02日"], pd.Timestamp("2015-10-02")),
    (["02Oct2015:08:30:00"], pd.Timestamp("2015-10-02 08:30")),
    (["10-MAR-21 01.05.00.000000000 PM"], pd.Timestamp("2021-03-10 13:05")),
    (["81.5 sq ft", "90 sq ft"], 81.5),
    (["4.081,93-", "14,5"], -4081.93),
    (['="1.5"', '="2"'], 1.5),
    (['="007"', '="012"'], '="007"'),
    (["4 years", "1 year"], 4),
    (["1.5", "#NV"], 1.5),
]


def test_spellings(read):
    columns = {f"x{at:02}": np.resize(cells, 30) for at, (cells, _) in enumerate(SPELLINGS)}
    frame = read(SALES.assign(**columns)).frame
    assert list(frame[list(columns)].iloc[0]) == [first for _, first in SPELLINGS]


def test_two_spellings_of_one_number_may_be_labels(read):
    frame = SALES.assign(y=np.resize(["1.1", "1.10", "1.2"], 30))
    with pytest.raises(InputError, match=r"Row 3 of the target 'y' holds '1\.10'.*`task`"):
        read(frame)
    assert list(read(frame, task="classification").classes) == ["1.1", "1.10", "1.2"]


@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ("2,20\n3,30\n2.5 kg", "2.5 kg"),
        ("2,20\n3,30\ntbc", "tbc"),
        ("n.d.,tbc\n2,20\n3,30", "tbc"),
        ("2 km/h,5 m/s\n2,20\n3,30", "2 km/h"),
    ],
)
def test_a_doubtful_new_row_is_not_skipped(again, rows, cell):
    with pytest.raises(InputError, match=f"holds '{cell}'"):
        again(f"kg,x\n{rows}\n")


def test_units_and_notes_around_new_rows_are_skipped(again):
    assert list(again("kg,x\nkg,m2\n2,20\n3,30\n4,40\n(3 rows)\n```\n")[0].index) == [3, 4, 5]


def test_traces_of_exports(read):
    header, *rows = SALES.to_csv(index=False).splitlines()
    lines = [header, "----,----,--,-", *rows[:9], f"\ufeff{header}", *rows[9:]]
    assert list(read("\n".join(lines), "text.xls").targets) == list(SALES["y"])


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        ([False, True], "boolean"),
        ([False, True], "bool[pyarrow]"),
        ([10**17 + 1, 10**17 + 3], "Int64"),
    ],
)
def test_nullable_labels_keep_their_type(labels, dtype):
    y = check_y(DummyClassifier(), [[0], [1]], pd.Series(labels, dtype=dtype))
    np.testing.assert_array_equal(y, np.array(labels), strict=True)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (pa.array([3, 10, None]).dictionary_encode(), ["10", "3"]),
        (pa.array([[1], [2], None]), ["[1]", "[2]"]),
        (pa.array([{"a": 1}, None]), ["{'a': 1}"]),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64())), ["[('a', 1)]"]),
        (pa.array([b"\xff"]), [r"b'\xff'"]),
    ],
)
def test_arrow_categories_and_containers_are_levels(cells, levels):
    frame = pa.table({"x": cells}).to_pandas(types_mapper=pd.ArrowDtype)
    assert Columns.of(frame).levels == [levels]
    assert Reading.of(frame, {}, []).styles["x"].levels == levels
