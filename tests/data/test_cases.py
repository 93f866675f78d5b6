"""Ordinary files that invite a wrong guess, each with its right value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from desip.core.errors import InputError
from desip.data.columns import as_numbers
from desip.data.recipe import Recipe
from desip.data.table import load_table

CASES = Path(__file__).with_name("cases")


def load(name, target="y", **options):
    return load_table(CASES / name, Recipe(target, **options))


def written(name, column):
    return pd.read_csv(CASES / name, dtype=str, na_filter=False)[column]


@pytest.fixture
def again(tmp_path):
    def again(table, text, **options):
        (tmp_path / "new.csv").write_text(text, "utf-8")
        rows, notes = table.reading.read(tmp_path / "new.csv", Recipe("", **options))
        return rows.whole(), notes

    return again


@pytest.mark.parametrize(("name", "rows"), [("houses_new.csv", 3), ("houses_new_gaps.csv", 4)])
def test_every_new_row_is_kept(name, rows):
    frame, notes = load("houses.csv", "price").reading.read(CASES / name, Recipe(""))
    assert (list(frame.index), notes) == (list(range(2, rows + 2)), [])


def test_a_known_level_is_no_total_even_if_its_row_is_the_mean(again):
    text = "condition,area,rooms\ngood,1000,2\npoor,2000,4\naverage,1500,3\nTotal,4500,9\n"
    frame, notes = again(load("houses.csv", "price"), text)
    assert (list(frame.index), notes) == ([2, 3, 4], ["Skipped 1 row of totals: 5."])


def test_a_new_row_without_a_label_is_kept_even_if_it_adds_up(again):
    text = "condition,area,rooms\ngood,1000,2\npoor,2000,4\ngood,1500,3\n,4500,9\n"
    assert list(again(load("houses.csv", "price"), text)[0].index) == [2, 3, 4, 5]


def test_new_levels_and_far_values_are_counted(again):
    text = "condition,area,rooms\nGOOD,1000,2\nruin,90000,4\nnew,1500,3\n"
    assert again(load("houses.csv", "price"), text)[1] == [
        "Column 'area' has 1 row with a value far outside the training range, "
        "such as '90000.0' in row 3.",
        "Column 'condition' has 2 rows with a level that training did not have, "
        "such as 'ruin' in row 3.",
    ]


def test_the_decimal_mark_is_the_trained_one_unless_the_file_or_an_option_differs(again):
    table = load("german_train.tsv", "price", decimal=",")
    assert table.reading.read(CASES / "german_new.tsv", Recipe(""))[0].whole()["area"][2] == 1200
    assert again(table, "area,rooms\n1.200,2.5\n")[0]["area"][2] == 1.2
    assert again(table, "area,rooms\n1.200,2\n", decimal=".")[0]["area"][2] == 1.2


def test_the_date_order_is_the_trained_one_unless_the_file_differs(again):
    table = load("dotted_dates.csv", day_first=False)
    assert again(table, "sold,x\n04.03.2021,1\n")[0]["sold"][2] == pd.Timestamp("2021-04-03")
    frame, _ = again(table, "sold,x\n04.03.2021,1\n24.03.2021,1\n")
    assert frame["sold"][2] == pd.Timestamp("2021-03-04")


def test_one_column_is_not_split(again):
    frame, _ = again(load("one_input.csv", "price"), "living area\n1200\n950,5\n")
    assert list(frame["living area"]) == [1200, 950.5]


def test_a_column_that_was_empty_may_hold_anything(again):
    frame, _ = again(load("empty_note.csv", "price"), "condition,area,rooms,note\ngood,900,2,new\n")
    assert frame.to_numpy().tolist() == [[900, "good", 2]]


def test_truth_has_many_spellings(again):
    frame, _ = again(load("bool.xlsx"), "b,x\n1,1\n0,1\nTRUE,1\nno,1\n")
    assert list(frame["b"]) == [True, False, True, False]


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("spam_index.csv", "spam", {}),
        ("icd10.csv", "dx", {}),
        ("codes.csv", "code", {"task": "classification"}),
        ("zip_target.csv", "zip", {}),
        ("region_na.csv", "region", {"nominal": ["region"]}),
    ],
)
def test_labels_are_as_written(name, target, options):
    table = load(name, target, **options)
    assert list(table.classes[table.targets]) == list(written(name, target))


def test_typed_cells_are_not_parsed():
    assert load("mixed_cells.xlsx").frame.loc[2].to_dict() == {"dose": 1.5, "mass": 6.096}
    assert load("declared_dates.arff").frame["day"].iloc[0] == pd.Timestamp("2020-03-01")


def test_parquet_keeps_its_schema():
    table = load("typed.parquet", group="subject")
    kinds = {"code": "nominal", "day": "date", "wait": "duration", "x": "number"}
    assert (table.reading.kinds, table.describe()["groups"]) == (kinds, 10)
    assert {"007", "07", "7", "NA"} <= set(table.frame["code"])
    assert load("typed.parquet").frame["subject"].nunique() == 10


@pytest.mark.parametrize(
    ("name", "target", "inputs", "note"),
    [
        ("binary.parquet", "y", "x z", "Left out 'b': it holds lists, records or bytes."),
        ("customer_id.csv", "y", "a b", "Left out 'CustomerID': it is an identifier."),
        ("spam_index.csv", "spam", "length links", "Used 60 rows"),
        ("genres.csv", "y", "a genre", "Used 60 rows"),
        ("total_unlabelled.csv", "price", "area condition rooms", "Skipped 1 row of totals: 62."),
    ],
)
def test_what_is_left_out_is_noted(name, target, inputs, note):
    table = load(name, target)
    assert list(table.frame) == inputs.split()
    assert any(one.startswith(note) for one in table.notes)


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("german_euros.csv", "preis", "Row 3 of column 'preis' holds '1.200 €'.*`decimal`"),
        ("region_na.csv", "region", "Row 2 of column 'region' holds 'NA'.*`nominal`"),
        ("ditto.csv", "y", "Row 7 opens a quote"),
        ("below_limit.csv", "w", "Row 2 of column 'w' holds '<0.5'"),
    ],
)
def test_two_readings_stop_at_the_cell(name, target, message):
    with pytest.raises(InputError, match=message):
        load(name, target)


@pytest.mark.parametrize(
    ("name", "column", "first"),
    [
        ("seasons.csv", "v", ["2011-12", "2012-13"]),
        ("two_digit_years.csv", "born", [pd.Timestamp("1945-01-23"), pd.Timestamp("1962-01-17")]),
        ("time_of_day.csv", "t", [pd.Timedelta("08:03:00"), pd.Timedelta("12:12:00")]),
        ("rupees.csv", "w", [4140, 5145]),
    ],
)
def test_spellings(name, column, first):
    assert list(load(name).frame[column].iloc[:2]) == first


def test_short_years_keep_their_century_in_new_rows(again):
    frame, _ = again(load("two_digit_years.csv"), "born,x,z\n01/02/38,0,0\n")
    assert frame["born"][2] == pd.Timestamp("1938-02-01")


def test_a_placeholder_date_is_no_value():
    table = load("date_9999.csv")
    np.testing.assert_array_equal(as_numbers(table.frame["d"])[:3], [np.nan, 18322, 18323])
    assert "Took 1 date in 'd', such as 9999-12-31, for no value." in table.notes


def test_a_name_with_total_in_it_is_data(again):
    text = "firm,condition,area,rooms\nA,good,900,2\nB,poor,800,4\nTotal SA,good,1500,3\n"
    assert len(again(load("houses.csv", "price"), text)[0]) == 3
