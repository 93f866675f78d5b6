"""New rows are read the same wherever their file is cut into pieces."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desip.core.errors import InputError
from desip.data.reading import pieces, text
from desip.data.reading.again import Reading
from desip.data.reading.parquet import read_parquet
from desip.data.reading.style import Style
from desip.data.recipe import Recipe
from desip.model.model import Model
from samples import WAYS_TO_SAVE, houses

HOUSES = Reading.of(houses().drop(columns="price"), {}, [])
NUMBERS = Reading({name: Style("number") for name in "ab"})


def cut(patch, rows):
    patch.setattr(pieces, "PIECE_BYTES", 0)
    patch.setattr(pieces, "FEWEST_ROWS", rows)
    patch.setattr(text, "_BLOCK", 64)


def outcome(reading, path, rows=None):
    """The typed rows and the notes, or None if the file is refused."""
    with pytest.MonkeyPatch.context() as patch:
        if rows:
            cut(patch, rows)
        try:
            table, notes = reading.read(path, Recipe(""))
        except InputError:
            return None
    assert not rows or path.suffix in (".xlsx", ".arff") or max(map(len, table.indices)) <= rows
    return table.whole().astype(str).to_dict("index"), notes


def read_alike(reading, lines, rows):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "new.csv")).write_text("\n".join(lines), "utf-8")
        whole = outcome(reading, path)
        assert outcome(reading, path, rows) == whole
    return whole


@pytest.mark.parametrize("name", WAYS_TO_SAVE)
def test_every_way_to_save_a_table(tmp_path, name):
    WAYS_TO_SAVE[name](houses(9, seed=1), path := tmp_path / name)
    assert outcome(HOUSES, path, 4) == (whole := outcome(HOUSES, path))
    assert len(whole[0]) == 9


@pytest.mark.parametrize(
    ("style", "cells", "first"),
    [
        (Style("number", ".", "\t"), ["1.200", "3", "4", "2,5"], "1200.0"),
        (Style("number", ".", "\t"), ["1.200", "3", "4", "1.300,5"], "1200.0"),
        (Style("number"), ["1,200", "3", "4", "2.5"], "1200.0"),
        (Style("number"), ["1.200", "3", "4", "950"], None),
        (Style("number"), ["$1", "3", "4", "€2"], None),
        (Style("date", day_first={"/": False}), ["01/02/2020", "", "", "13/02/2020"], "2020-02-01"),
        (Style("date"), ["01/13/2020", "", "", "13/02/2020"], None),
        (Style("date"), ["13/02/35", "", "13/02/60", "13/02/85"], "1935-02-13"),
        (Style("duration"), ["30:15", "", "", "1:02:03"], None),
    ],
)
def test_a_late_cell_settles_how_the_first_is_read(style, cells, first):
    lines = ["x\tnote", *(f"{cell}\tsome" for cell in cells)]
    found = read_alike(Reading({"x": style}), lines, 1)
    assert (found and found[0][2]["x"]) == first


def test_a_column_settles_another_in_a_later_piece():
    found, _ = read_alike(NUMBERS, ["a;b", "1.200;1", "3;2", "4;2,5"], 2)
    assert found[2]["a"] == "1200.0"


def test_totals_and_statistics_span_the_pieces():
    amounts = np.random.default_rng(0).integers(1, 99, (14, 2))

    def line(label, cells):
        return f"{label},{cells[0]},{cells[1]}"

    lines = ["Sales", "", "shop,a,b"]
    for name, rows in ("North", amounts[:8]), ("South", amounts[8:]):
        lines += [*(line("x", row) for row in rows), line(f"{name} total", rows.sum(axis=0))]
    lines += [line("Mean", amounts.mean(axis=0)), line("Median", np.median(amounts, axis=0))]
    found, notes = read_alike(NUMBERS, [*lines, "", "Source: a survey"], 3)
    assert [[float(cell) for cell in row.values()] for row in found.values()] == amounts.tolist()
    assert "Skipped 4 rows of totals: 12, 19, 20, 21." in notes


ODD_LINES = [
    *("", ",,", "# a remark", "shop,a,b", "Total,3,3", "max,2,2", ",kg,%", "---,---,---"),
    *('"two\nlines",1,2', "x,1,2,", "x,1", "Total SA,1,1", 'x,"1,200",2', 'x,1,"2,5"', "a note"),
]


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([*ODD_LINES, *["x,1,1", "y,2,2"] * 4]), max_size=9), st.integers(1, 4)
)
def test_any_layout(lines, rows):
    read_alike(NUMBERS, [*lines[:1], "shop,a,b", *lines[1:]], rows)


def test_a_late_byte_shows_the_encoding(tmp_path):
    (path := tmp_path / "new.csv").write_text("town\n" + "Bonn\r\n" * 40 + "Köln\n", "cp1252")
    found, _ = outcome(Reading({"town": Style("nominal")}), path, 20)
    assert (len(found), found[42]["town"]) == (41, "Köln")


def test_parquet_keeps_its_index_and_its_folders(tmp_path):
    frame = pd.DataFrame({"b": [0.5, 2, None, 4, 5], "part": list("xxyyy")})
    frame.set_axis(pd.RangeIndex(10, 20, 2, name="a")).to_parquet(tmp_path / "one.parquet")
    found, _ = outcome(NUMBERS, tmp_path / "one.parquet", 2)
    assert [row["a"] for row in found.values()] == ["10.0", "12.0", "14.0", "16.0", "18.0"]
    frame.to_parquet(tmp_path / "parts", partition_cols=["part"])
    reading = Reading.of(frame, {}, [])
    assert outcome(reading, tmp_path / "parts", 2) == (
        whole := outcome(reading, tmp_path / "parts")
    )
    assert [row["part"] for row in whole[0].values()] == list("xxyyy")


@pytest.mark.parametrize("name", ["typed.parquet", "binary.parquet"])
def test_parquet_gives_new_rows_the_cells_that_it_gives_training(name, monkeypatch):
    path = Path(__file__).with_name("cases") / name
    whole = read_parquet(path, in_pieces=False).frame.whole()
    cut(monkeypatch, 7)
    found = read_parquet(path, in_pieces=True).frame.whole()
    pd.testing.assert_frame_equal(found.astype(str), whole.astype(str))


def test_a_members_column_has_one_type_in_all_pieces(tmp_path, monkeypatch):
    reading = Reading.of(pd.DataFrame({"n": [1, 2], "c": pd.Categorical(["p", "q"])}), {}, [])
    (path := tmp_path / "new.csv").write_text("n,c\n1,q\n2,q\n,p\n")
    cut(monkeypatch, 1)
    types = [list(piece.dtypes) for piece in reading.as_fitted(reading.read(path, Recipe(""))[0])]
    assert types == [[float, pd.CategoricalDtype(["p", "q"])]] * 3


def test_the_command_writes_all_predictions_or_none(cli, monkeypatch):
    cli("fit", "old.csv", "--target", "price", "--pool", "trees", "--method", "greedy")
    whole = cli("predict", "old.desip", "new.csv")
    cut(monkeypatch, 25)
    cli("predict", "old.desip", "new.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == whole

    def failing_late(model, rows):
        if 61 in rows.index:
            raise InputError("A member failed.")
        return np.zeros(len(rows))

    monkeypatch.setattr(Model, "combined", failing_late)
    with pytest.raises(InputError, match="A member failed"):
        cli("predict", "old.desip", "new.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == whole
