"""Random tables, in every format and dialect."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desip.core.folds import Sampling
from desip.data.recipe import Recipe
from desip.data.table import load_table
from desip.ensemble import fit_ensemble
from desip.model.model import Model
from desip.model.predictions import predictions
from desip.pools.registry import POOLS
from desip.selection.registry import METHODS
from samples import seeds

ROWS = 30
WORDS = ["average", "Köln", "a, b", "x;y", "it's", 'say "hi"', "A|B", "J45.0", "J45", "#1", "5% up"]
KINDS = ["whole", "fraction", "thousandths", "date", "time", "truth", "word", "code"]
dialects = st.fixed_dictionaries(
    {
        "sep": st.sampled_from(",;\t| "),
        "decimal": st.sampled_from(".,"),
        "date_format": st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "na_rep": st.sampled_from(["NA", "?"]),
    }
)


def random_table(kinds, seed):
    rng = np.random.default_rng(seed)
    draws = {
        "whole": rng.integers(-5, 3000, ROWS),
        "fraction": rng.normal(0, 100, ROWS).round(2),
        "thousandths": rng.integers(1000, 9999, ROWS) / 1000,
        "date": pd.Timestamp("1995-01-01") + pd.to_timedelta(rng.integers(0, 9000, ROWS), "D"),
        "time": pd.to_datetime(rng.integers(1, 86400, ROWS), unit="s").time,
        "truth": rng.random(ROWS) < 0.5,
        "word": rng.choice(WORDS, ROWS),
        "code": rng.permutation(np.resize(["007", "07", "7"], ROWS)),
    }
    frame = pd.DataFrame({kind: draws[kind] for kind in kinds}).astype(object)
    return frame.mask(rng.random(frame.shape) < 0.1).infer_objects().assign(y=rng.random(ROWS))


def as_arff(frame):
    """Without the kinds that ARFF lacks."""
    declared = {"date": "date 'dd.MM.yyyy'", "word": "string", "code": "{007,07,7}"}

    def spelt(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("'", "\\'") + "'"
        return "?" if pd.isna(cell) else f"{cell:%d.%m.%Y}" if hasattr(cell, "year") else str(cell)

    header = [f"@attribute {name} {declared.get(name, 'real')}" for name in frame]
    return "\n".join([*header, "@data", *(",".join(map(spelt, row)) for row in frame.to_numpy())])


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(KINDS), min_size=1, unique=True),
    seeds,
    st.sampled_from(["csv", "csv", "csv", "xlsx", "parquet", "arff"]),
    dialects,
)
def test_a_table_comes_back_with_its_values(tmp_path_factory, kinds, seed, suffix, dialect):
    frame, path = random_table(kinds, seed), tmp_path_factory.mktemp("table") / f"t.{suffix}"
    if suffix == "csv":
        frame.to_csv(path, index=False, **dialect)
    elif suffix == "xlsx":
        frame.to_excel(path, index=False)
    elif suffix == "parquet":
        frame.to_parquet(path)
    else:
        frame = frame.drop(columns=["time", "truth"], errors="ignore").assign(whole=frame["y"])
        path.write_text(as_arff(frame), "utf-8")
    table = load_table(path, Recipe("y"))
    np.testing.assert_allclose(table.targets, frame["y"], rtol=1e-12)
    assert list(table.frame) == sorted(frame.columns.drop("y"))
    for name, found in table.frame.items():
        meant = frame[name].dropna()
        meant = pd.to_timedelta(meant.map(str)) if name == "time" else meant
        assert list(found.isna()) == list(frame[name].isna())
        assert list(found.dropna()) == list(meant)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "t.csv"
    random_table(KINDS, 0).to_csv(path, index=False, sep=";", decimal=",", date_format="%d/%m/%y")
    table = load_table(path, Recipe("y"))
    pool, method = POOLS["regression"]["trees"], METHODS["regression"]["full"]
    ensemble = fit_ensemble(table.frame, table.targets, None, pool, method, 0, sampling=Sampling())
    return Model(ensemble.plain(), table.reading, from_file=True), path


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seeds, st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=6))
def test_a_prediction_does_not_depend_on_the_other_rows(trained, seed, rows):
    model, path = trained
    frame = random_table(KINDS, seed)
    frame.loc[::3, ["whole", "fraction", "thousandths", "date", "time", "code"]] = None
    frame.loc[::4, "word"] = frame["word"].str.upper()

    def predicted(part):
        part.drop(columns="y").assign(remark="new").to_csv(
            path, index=False, sep=";", decimal=",", date_format="%d/%m/%y"
        )
        return predictions(model, path, Recipe(""))[0].column("prediction").to_numpy()

    np.testing.assert_allclose(predicted(frame.iloc[rows]), predicted(frame)[rows], rtol=1e-12)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seeds, st.lists(st.sampled_from(["", ",,", "# a remark", "word,whole,y", "A|B,7,"])))
def test_every_row_is_used_or_reported(tmp_path_factory, seed, extra):
    lines = random_table(["word", "whole"], seed).to_csv(index=False).splitlines()
    for line in extra:
        lines.insert(np.random.default_rng([seed, len(lines)]).integers(1, len(lines)), line)
    lines = ["Survey", "", *lines, "", "Source: a register"]
    (path := tmp_path_factory.mktemp("rows") / "t.csv").write_text("\n".join(lines), "utf-8")
    table = load_table(path, Recipe("y"))
    counts = re.findall(r"(?:Skipped|Used|dropped) (\d+)", " ".join(table.notes))
    assert (len(table.targets), sum(map(int, counts))) == (ROWS, len(lines) - 1)
