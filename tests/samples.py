"""Generated inputs that several test files use."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import desip
from desip.selection.evidence import Rows

ESTIMATORS = [
    getattr(desip, name) for name in desip.__all__ if name.endswith(("Regressor", "Classifier"))
]
seeds = st.integers(0, 2**31)


def regression_rows(seed, rows=20, members=7, features=3, coarse=False):
    """`coarse` gives small whole numbers, so ties are common and sums are exact."""
    rng = np.random.default_rng(seed)
    draw = (lambda *shape: rng.integers(-3, 4, shape) * 1.0) if coarse else rng.standard_normal
    shapes = [(rows, features), (rows,), (rows, members)]
    inputs, targets, noise = (draw(*shape) if coarse else draw(shape) for shape in shapes)
    return Rows(inputs, targets, targets[:, None] + noise)


def voting_rows(seed, rows=30, members=7, classes=3, features=3):
    rng = np.random.default_rng(seed)
    targets = rng.integers(classes, size=rows)
    right = rng.random((rows, members)) < rng.uniform(0.1, 0.7, members)
    votes = np.where(right, targets[:, None], rng.integers(classes, size=(rows, members)))
    return Rows(rng.normal(size=(rows, features)), targets, np.eye(classes, dtype="f4")[votes])


def houses(rows=60, seed=0):
    """A table with every kind of column."""
    rng = np.random.default_rng(seed)
    area, rooms = rng.uniform(30, 200, rows).round(2), rng.integers(1, 7, rows)
    town = rng.choice(["Köln", "Orléans", "New York"], rows)
    price = 900 * area + 5000 * rooms + 30000 * (town == "Köln") + rng.normal(0, 9000, rows)
    sold = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(900)[:rows], "D")
    area[3] = np.nan
    return pd.DataFrame(
        {"Größe": area, "rooms": rooms, "town": town, "sold": sold, "price": price.round(1)}
    )


def _csv(**options):
    return lambda frame, path: frame.to_csv(path, **{"index": False} | options)


def _edited(edit, **options):
    return lambda frame, path: path.write_text(edit(frame.to_csv(index=False, **options)), "utf-8")


def _arff(frame, path):
    kinds = ["numeric", "integer", "{Köln,Orléans,'New York'}", 'date "yyyy-MM-dd"', "real"]
    header = "".join(
        f"@attribute '{name}' {kind}\n" for name, kind in zip(frame, kinds, strict=True)
    )
    body = frame.to_csv(index=False, header=False, na_rep="?").replace("New York", "'New York'")
    path.write_text(f"% Sales\n@relation houses\n{header}@data\n{body}", "utf-8")


def _workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Sales by town"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        book.sheets["Data"]["A1"] = "House sales"


# How people save `houses`, by file name.
WAYS_TO_SAVE = {
    "tabs.tsv": _csv(sep="\t"),
    "german.csv": _csv(sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
    "quoted_commas.csv": _csv(decimal=","),
    "unicode.txt": _csv(sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "marked.csv": _csv(encoding="utf-8-sig"),
    "american.csv": _csv(date_format="%m/%d/%Y", na_rep="?"),
    "spelt_dates.csv": _csv(date_format="%d %B %Y", na_rep="n/a"),
    "pandas.csv": _csv(index=True),
    "r.csv": _csv(index=True, quoting=2, na_rep="NA"),
    "r_table.txt": _csv(index=True, index_label=False, sep=" ", na_rep="NA"),
    "title.csv": _edited(lambda text: f"House sales,,,,\nExported by,Ann\n\n{text}"),
    "gaps.csv": _edited(lambda text: text.replace("\n", "\n\n,,,,\n", 4)),
    "total.csv": _edited(lambda text: f"{text}Total,200,,,9000000\n\nSource: the land registry\n"),
    "upper.csv": _edited(lambda text: text.replace("price", "PRICE").replace("Köln", "KÖLN", 2)),
    "units.csv": _edited(lambda text: text.replace("price\n", "price\nm²,,,,$\n")),
    "pages.csv": _edited(lambda text: text + text.splitlines()[0]),
    "plain.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "spaced.csv": _edited(lambda text: text.replace(",", " , ")),
    "money.csv": lambda frame, path: _csv()(
        frame.assign(price=frame["price"].map("${:,}".format)), path
    ),
    "reordered.csv": lambda frame, path: _csv()(frame.iloc[:, ::-1], path),
    "weka.arff": _arff,
    "book.xlsx": _workbook,
    "columns.parquet": lambda frame, path: frame.to_parquet(path),
}


def predicted(n_rows=120, classes=None, seed=0):
    """A feature `x`, a target `y` and three members, with a column for each of any `classes`."""
    rng = np.random.default_rng(seed)
    frame, noises = pd.DataFrame({"x": rng.normal(size=n_rows)}), {"far": 9, "high": 1, "low": 1}
    if classes is None:
        frame["y"] = 20 + 3 * frame["x"] + rng.normal(size=n_rows)
        for (name, noise), bias in zip(noises.items(), (8, 1, -1), strict=True):
            frame[f"pred_{name}"] = frame["y"] + rng.normal(bias, noise, n_rows)
        return frame
    targets = rng.permutation(n_rows) % len(classes)
    frame["y"], truth = np.array(classes)[targets], np.eye(len(classes))[targets]
    for name, noise in noises.items():
        odds = np.exp(2 * truth + rng.normal(0, noise, truth.shape))
        frame[[f"pred_{name}_{label}" for label in classes]] = odds / odds.sum(1, keepdims=True)
    return frame


@contextmanager
def small_batches(in_cache, held):
    """Small arrays are then batched and deferred as large ones are."""
    with (
        patch("desip.core.arrays._CELLS_IN_CACHE", in_cache),
        patch("desip.core.deferred.MOST_HELD", held),
    ):
        yield
