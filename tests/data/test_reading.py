import numpy as np
import pandas as pd
import pytest

from desip.core.errors import InputError
from desip.core.files import file_digest
from desip.data import table as tables
from desip.data.reading.arff import parse_arff
from desip.data.recipe import Recipe
from desip.data.table import load_table
from samples import WAYS_TO_SAVE, houses


@pytest.fixture
def read(tmp_path):
    def read(content, target="price", **settings):
        path = tmp_path / "table.csv"
        path.write_text(
            content if isinstance(content, str) else content.to_csv(index=False), "utf-8"
        )
        return load_table(path, Recipe(target, **settings))

    return read


def column(table, name):
    return table.arrays["values"][:, table.frame.columns.get_loc(name)]


def test_a_clean_table_is_read_exactly(read):
    frame = houses()
    table = read(frame)
    assert table.task == "regression"
    assert table.describe()["columns"] == {
        "Größe": "number",
        "rooms": "number",
        "sold": "date",
        "town": "nominal",
    }
    np.testing.assert_array_equal(table.arrays["targets"], frame["price"])
    np.testing.assert_array_equal(column(table, "Größe"), frame["Größe"])
    np.testing.assert_array_equal(column(table, "sold"), (frame["sold"] - pd.Timestamp(0)).dt.days)


@pytest.mark.parametrize("name", WAYS_TO_SAVE)
def test_every_way_to_save_a_table_gives_the_same_arrays(name, read, tmp_path):
    WAYS_TO_SAVE[name](houses(), tmp_path / name)
    found, clean = load_table(tmp_path / name, Recipe("price")), read(houses())
    assert found.reading.kinds == clean.reading.kinds
    np.testing.assert_equal(found.arrays, clean.arrays)


@pytest.mark.parametrize(
    ("cells", "message", "setting", "first"),
    [
        (
            ["03/04/2021", "05/06/2021"],
            "Row 2 of column 'x'.*day_first",
            {"day_first": True},
            18720,
        ),
        (["1,234", "5,678"], "Row 2 of column 'x'.*decimal", {"decimal": "."}, 1234),
        (
            [*map(str, 5 + np.arange(59) * 23 % 59), "twelve"],
            "Row 61 of column 'x' holds 'twelve'",
            {"missing": ["twelve"]},
            5,
        ),
    ],
)
def test_an_ambiguous_cell_is_named_and_a_setting_settles_it(read, cells, message, setting, first):
    frame = pd.DataFrame({"x": np.resize(cells, 60), "price": np.arange(60) ** 2})
    with pytest.raises(InputError, match=message):
        read(frame)
    assert column(read(frame, **setting), "x")[0] == first


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (houses(), {"target": "prize"}, r"no column 'prize'. Nearest: \['price'"),
        (houses().assign(price=3), {}, "constant"),
        (houses(12), {}, "12 usable rows"),
        (houses()[:0], {}, "0 usable rows"),
        (houses()[["price"]], {}, "No input column"),
        (houses(), {"target": "town", "task": "regression"}, "not a number|does not hold numbers"),
        (houses(), {"task": "classification"}, "60 classes"),
        (houses(), {"time": "town"}, "neither dates nor numbers"),
        (houses(), {"group": "Größe"}, "Row 5 has no value"),
        (houses().rename(columns={"rooms": "price"}), {}, "Two columns"),
        (
            houses().to_csv(index=False).replace("Köln", "Köln, DE", 1),
            {},
            "more cells than the header",
        ),
        (houses()[["rooms", "price"]].to_csv(index=False, header=False), {}, "no header"),
        ("", {}, "empty"),
    ],
)
def test_refusals_name_the_cause(read, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, **settings)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 4)
    with pytest.raises(InputError, match="The limits are"):
        read(houses())


@pytest.mark.parametrize("name", ["broken.xlsx", "broken.parquet", "broken.arff", "broken.csv"])
def test_a_damaged_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 3)
    with pytest.raises(InputError, match=name):
        load_table(tmp_path / name, Recipe("price"))


def test_identifiers_and_free_text_give_no_inputs(read):
    extra = {
        "order_id": np.arange(60) * 7 + 1000,
        "remark": [f"view number {i}" for i in range(60)],
    }
    table = read(houses().assign(**extra))
    assert list(table.frame) == list(read(houses()).frame)
    assert sum("identifier" in note for note in table.notes) == 2


def test_rows_without_a_target_are_dropped_and_counted(read):
    frame = houses()
    frame.loc[[4, 9], "price"] = np.nan
    assert "Used 58 rows, and dropped 2 that lack the target." in read(frame).notes


@pytest.mark.parametrize("labels", [["+", "-"], ["None", "some"], ["0", "1"], ["AA", "Aa", "aa"]])
def test_class_labels_survive(read, labels):
    table = read(houses().assign(price=np.resize(labels, 60)))
    assert table.task == "classification"
    assert list(table.arrays["classes"][table.arrays["targets"]]) == list(np.resize(labels, 60))


def test_a_row_with_only_its_first_cell_is_still_a_row(read):
    frame = houses()[["town", "rooms", "Größe"]].astype(object)
    frame.iloc[7, 1:] = None
    assert len(read(frame, target="town").arrays["targets"]) == 60


def test_arff_as_found_in_the_wild():
    table = parse_arff(
        "% a comment\r\n@RELATION r\r\n@attribute 'two words' integer [1,10]\r\n"
        "@ATTRIBUTE\tkind{ a, 'b, c', never}\r\n@attribute \"50%\" REAL\r\n\r\n@DATA\r\n% more\r\n"
        "1, a,2.5,\r\n?,'b, c',1e3 % a remark\r\n3,\"it's 5%\",?\r\n"
    )
    assert list(table) == ["two words", "kind", "50%"]
    assert list(table["kind"]) == ["a", "b, c", "it's 5%"]
    np.testing.assert_array_equal(
        table[["two words", "50%"]], [[1, 2.5], [np.nan, 1e3], [3, np.nan]]
    )


@pytest.mark.parametrize(
    ("row", "message"), [("1", "Line 5 has 1"), ("{0 1}", "sparse"), ("1,x", "'b'")]
)
def test_arff_errors(row, message):
    with pytest.raises(InputError, match=message):
        parse_arff(f"@attribute a real\n@attribute b real\n@data\n1,2\n{row}\n")


def test_arff_keeps_what_is_quoted_and_splits_at_tabs():
    table = parse_arff(
        "@attribute a string\n@attribute b {007,7}\n@attribute c date\n@data\n"
        "'?'\t007\t2020-03-01T10:00:00\n' NA\\t'\t7\t?\n"
    )
    assert (list(table["a"]), list(table["b"])) == (["?", " NA\t"], ["007", "7"])
    assert table["c"].iloc[0] == pd.Timestamp("2020-03-01 10:00")


WEIGHTS = [f"{weight} kg" for weight in np.arange(30) * 7 % 30]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (WEIGHTS, [0, 7]),
        (["($1,200.50)", "$ 1 000 000"], [-1200.5, 1e6]),
        (["12%", "+5.5 %"], [0.12, 0.055]),
        (["12:15 AM", "1:00 PM"], [pd.Timedelta(minutes=15), pd.Timedelta(hours=13)]),
        (["31-Jan-24", "01-Feb-99"], [pd.Timestamp("2024-01-31"), pd.Timestamp("1999-02-01")]),
        (["12A", "14C"], ["12A", "14C"]),
        (["1", "2", ">2"], ["1", "2"]),
        (["Na", "Mg"], ["Na", "Mg"]),
        ([str(2**60), str(2**60 + 1)], [str(2**60), str(2**60 + 1)]),
    ],
)
def test_cells_keep_their_meaning(read, cells, values):
    assert list(read(houses().assign(x=np.resize(cells, 60))).frame["x"].iloc[:2]) == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*WEIGHTS, "500 g"], "Row 32 of column 'x' holds '500 g', whose unit"),
        (["$5", "€5"], "Row 3 of column 'x' holds '€5', whose unit"),
        (["20-03-01", "20-03-02", "21-04-07"], "the year may come first"),
        (["01.02.2020", "01.03.2020"], "day and month are unclear"),
    ],
)
def test_cells_that_would_be_guessed_are_named(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(houses().assign(x=np.resize(cells, 60)))


@pytest.mark.parametrize("word", ["café", "CAFÉ", "5 €", "Łazy", "Москва", "東京"])
def test_mixed_encodings_are_refused(word, tmp_path):
    valid, invalid = f"{word},1\n".encode(), "café,2\n".encode("cp1252")
    for rows, lines in (valid + invalid, (2, 3)), (invalid + valid, (3, 2)):
        (path := tmp_path / "mixed.csv").write_bytes(b"town,price\n" + rows * 15)
        with pytest.raises(InputError, match="line {} holds UTF-8, and line {} ".format(*lines)):
            load_table(path, Recipe("price"))
    assert len(load_table(path, Recipe("price", encoding="latin_1")).frame) == 30


def test_windows_text_that_is_utf8_by_chance_is_read(tmp_path):
    towns = ["JOSÉ®", "„Fuß“", "Spaß…", "«\xa0café\xa0»", "“A IRMÃ”", "HYVÄ…", "Köln"]
    frame = houses().assign(town=np.resize(towns, 60))
    frame.to_csv(tmp_path / "windows.csv", index=False, encoding="cp1252")
    assert set(load_table(tmp_path / "windows.csv", Recipe("price")).frame["town"]) == set(towns)


@pytest.mark.parametrize("before", [0, 1, 4])
def test_a_label_of_totals_may_stand_in_any_column(before, read, tmp_path):
    amounts = pd.DataFrame(np.random.default_rng(0).integers(99, size=(40, 4)) + 0.5)
    amounts.columns = ["a", "b", "c", "price"]
    words = {f"word {place}": np.resize(["yes", "n", "average"], 40) for place in range(before)}
    closing = amounts.agg(["sum", "mean", "median"]).assign(shop=["Total", "Mean", "Median"])
    rows = amounts.assign(**words, shop=np.resize(["inn", "bar"], 40))
    table = read(pd.concat([rows, closing]))
    new, notes = table.reading.read(tmp_path / "table.csv", Recipe(""))
    assert list(table.frame.index) == list(new.index) == list(range(2, 42))
    assert notes == ["Skipped 3 rows of totals: 42, 43, 44."]


def test_subtotals_are_left_out_if_they_add_up(read):
    frame = houses()[["town", "rooms", "price"]]

    def summed(part, label):
        return pd.DataFrame([[label, part["rooms"].sum(), part["price"].sum()]], columns=list(part))

    halves = [
        frame[:30],
        summed(frame[:30], "Subtotal"),
        frame[30:],
        summed(frame[30:], "Subtotal"),
    ]
    table = read(pd.concat([*halves, summed(frame, "合計")]))
    assert "Skipped 3 rows of totals: 32, 63, 64." in table.notes
    with pytest.raises(InputError, match="Row 62 holds 'Total', but its cells are not the sums"):
        read(pd.concat([frame, summed(frame[:9], "Total")]))


@pytest.mark.parametrize(
    ("written", "settings"),
    [
        ({"sep": ":"}, {"separator": ":"}),
        ({"sep": "\t"}, {"separator": "tab"}),
        ({"encoding": "utf-8-sig"}, {"encoding": "utf-8-sig"}),
        ({"encoding": "mac_roman"}, {"encoding": "mac_roman"}),
        ({"quotechar": "'", "quoting": 1}, {}),
    ],
)
def test_a_dialect_is_obeyed_or_sniffed(read, tmp_path, written, settings):
    houses().to_csv(tmp_path / "other.csv", index=False, **written)
    found = load_table(tmp_path / "other.csv", Recipe("price", **settings))
    pd.testing.assert_frame_equal(found.frame, read(houses()).frame)


def test_rare_characters_do_not_hide_utf_8(read):
    assert "扮拒畅阂" in set(read(houses(40).replace("Orléans", "扮拒畅阂")).frame["town"])


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    houses().to_parquet(folder := tmp_path / "parts", partition_cols=["town"])
    before = file_digest(folder)
    (folder / "_SUCCESS").touch()
    table = load_table(folder, Recipe("price"))
    assert sorted(zip(table.targets, table.frame["town"], strict=True)) == sorted(
        zip(houses()["price"], houses()["town"], strict=True)
    )
    assert file_digest(folder) == before
    next(folder.rglob("*.parquet")).unlink()
    assert file_digest(folder) != before
