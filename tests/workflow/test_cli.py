import io
import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from desip.core.errors import InputError
from desip.model.storage import FORMAT
from desip.selection.registry import METHODS
from running import ROOT, SUMMARY, call, desip, snakemake, study
from samples import WAYS_TO_SAVE, houses


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize("method", METHODS["regression"])
def test_every_regression_method_can_be_taken_away(cli, method):
    said = cli("fit", "old.csv", "--target", "PRICE", "--method", method, "--pool", "networks")
    assert "regression of 'price'" in said
    found = table(cli("predict", "old.desip", "new.csv"))
    assert list(found["row"]) == list(range(2, 62))
    assert np.median(np.abs(found["prediction"] - houses(seed=1)["price"])) < 12000


@pytest.mark.parametrize(
    ("method", "pool"),
    [("adaptive", "trees"), ("search_med", "trees"), ("knora_u", "networks"), ("re", "networks")],
)
def test_a_classifier_can_be_taken_away(cli, method, pool):
    for name in ("old.csv", "new.csv"):
        frame = pd.read_csv(name)
        frame.assign(price=np.where(frame["price"] > 130000, "=dear", "cheap")).to_csv(
            name, index=False
        )
    cli("fit", "old.csv", "--target", "price", "--method", method, "--pool", pool)
    found = table(cli("predict", "old.desip", "new.csv"))
    assert list(found) == ["row", "prediction", "p(=dear)", "p(cheap)"]
    assert (
        found["prediction"] == pd.read_csv("new.csv")["price"].replace("=dear", "'=dear")
    ).mean() > 0.8


def test_predict_reads_every_way_to_save_a_table(cli, tmp_path):
    assert "Saved adaptive on mixed" in cli("fit", "old.csv", "--target", "price")
    clean = table(cli("predict", "old.desip", "new.csv"))["prediction"]
    for name, write in WAYS_TO_SAVE.items():
        write(houses(seed=1), tmp_path / name)
        np.testing.assert_allclose(
            table(cli("predict", "old.desip", name))["prediction"], clean, err_msg=name
        )
    one = houses(seed=1)[3:4].drop(columns="price").rename(columns=str.upper)
    one.assign(TOWN=one["TOWN"].str.lower()).to_csv("one.csv", index=False)
    assert table(cli("predict", "old.desip", "one.csv"))["prediction"][0] == pytest.approx(clean[3])


def test_predict_and_fit_refuse_clearly(cli, tmp_path):
    assert "oa on networks" in cli("fit", "old.csv", "--target", "price", "--method", "oa")
    houses().drop(columns="rooms").to_csv("short.csv", index=False)
    houses().assign(rooms="many").to_csv("words.csv", index=False)
    np.savez("future.npz", format=FORMAT + 1)
    (tmp_path / "cut.desip").write_bytes((tmp_path / "old.desip").read_bytes()[:-200])
    (tmp_path / "empty.desip").touch()
    for words, message in [
        (["predict", "old.desip", "short.csv"], "no column 'rooms'"),
        (["predict", "old.desip", "words.csv"], "holds 'many'"),
        (["predict", "old.csv", "new.csv"], "not a model"),
        (["predict", "cut.desip", "new.csv"], "damaged"),
        (["predict", "empty.desip", "new.csv"], "damaged"),
        (["predict", "future.npz", "new.csv"], "newer desip"),
        (["predict", "old.desip", "new.csv", "--out", "new.csv"], "overwrite"),
        (["fit", "old.csv", "--target", "price", "--out", "old.csv"], "not overwrite"),
        (["fit", "old.csv", "--target", "price", "--method", "knop"], "not for regression"),
    ]:
        with pytest.raises(InputError, match=message):
            cli(*words)


def test_outside_code_in_a_model_needs_trust(cli, tmp_path):
    (tmp_path / "backwards.py").write_text(
        "def order(outputs, targets):\n    return range(32)[::-1]\n"
    )
    (tmp_path / "my.yaml").write_text(
        "methods: {own: {ordering: 'backwards:order'}, k3: {method: desip_own, n_neighbors: 3}}"
    )
    cli("fit", "old.csv", "--target", "price", "--method", "k3", "--configfile", "my.yaml")
    with pytest.raises(InputError, match="--trust backwards:order"):
        cli("predict", "old.desip", "new.csv")
    assert len(table(cli("predict", "old.desip", "new.csv", "--trust", "backwards:order"))) == 60


def test_members_from_scikit_learn_are_stored_too(cli, tmp_path):
    members = ["sklearn.linear_model.Ridge", "sklearn.tree.DecisionTreeRegressor"]
    pool = {"members": [{"class": name} for name in members]}
    (tmp_path / "my.yaml").write_text(json.dumps({"pools": {"mine": pool}}))
    cli("fit", "old.csv", "--target", "price", "--pool", "mine", "--configfile", "my.yaml")
    found = table(cli("predict", "old.desip", "new.csv"))["prediction"]
    assert np.median(np.abs(found - houses(seed=1)["price"])) < 12000


@pytest.mark.parametrize("pool", ["networks", "trees", "mixed"])
def test_the_built_in_pools_predict_without_scikit_learn(cli, pool):
    cli("fit", "old.csv", "--target", "price", "--pool", pool)
    code = "import sys; sys.modules['sklearn'] = None; import desip.cli; desip.cli.main()"
    words = [sys.executable, "-c", code, "predict", "old.desip", "new.csv"]
    assert len(table(subprocess.check_output(words, text=True))) == 60


@pytest.mark.slow
def test_one_table_saved_in_each_format_gives_the_same_summary(tmp_path):
    """test_reading.py shows that all other ways give these same arrays."""
    names = ["german.csv", "unicode.txt", "weka.arff", "book.xlsx", "columns.parquet"]
    for name in names:
        WAYS_TO_SAVE[name](houses(), tmp_path / name)
    datasets = {name: {"path": name, "target": "Price"} for name in names}
    snakemake(
        tmp_path,
        study(datasets=names, repeats=2, methods=["greedy"]) | {"datasets": datasets},
        SUMMARY,
    )
    summary = pd.read_csv(tmp_path / SUMMARY).drop(columns="dataset")
    assert (len(summary), len(summary.drop_duplicates())) == (10, 2)


def test_run_names_the_nearest_column_before_any_training(tmp_path):
    houses().to_csv(tmp_path / "houses.csv", index=False)
    text = desip(tmp_path, "run", "houses.csv", "--target", "prize", check=False)
    assert "Nearest: ['price'" in text and "Traceback" not in text
    assert not list(tmp_path.glob("results/**/*.npz"))


def test_the_wheel_carries_all_that_a_run_needs(tmp_path):
    call([os.environ.get("UV", "uv"), "build", "--out-dir", tmp_path], ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    houses().to_csv(tmp_path / "my {houses}; <a1>.csv", index=False)
    words = [
        "run",
        "my {houses}; <a1>.csv",
        "--target",
        "price",
        "--repeats",
        "2",
        "--method",
        "greedy",
        "--pool",
        "networks",
        "--out",
        "a b",
    ]
    environment = {"PYTHONPATH": str(tmp_path / "site")}
    first = desip(tmp_path, *words, env=environment)
    assert "Used 60 rows" in first and list(tmp_path.glob("site/desip/pools/**/*.nbi"))
    second = desip(tmp_path, *words, "--unlock", env=environment)
    assert first.startswith("my_houses_a1: regression") and first.endswith(second)  # No chatter.
    for text in (first, second):
        assert f"Report: {tmp_path}/a b/results/my_houses_a1/report.html" in text
    assert (tmp_path / "site/desip/report/published/desip_tables.csv").exists()


@pytest.mark.parametrize("words", [["fit"], ["run", "--repeats=1", "--method=greedy"]])
def test_a_terminal_is_shown_one_bar(tmp_path, words):
    houses().to_csv(tmp_path / "houses.csv", index=False)
    command = [Path(sys.executable).with_name("desip"), *words, "houses.csv", "--target=price"]
    ours, theirs = os.openpty()
    options = {"cwd": tmp_path, "env": os.environ | {"TERM": "xterm"}, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "--pool=networks"], stderr=theirs, **options) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # That is how a terminal ends.
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert b"Used 60 rows" in process.stdout.read()
    os.close(ours)
    frames = re.split(r"[\r\n]+", re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()).strip())
    assert process.returncode == 0 and "100%" in frames[-1]
    assert all(re.fullmatch(r"(Fitting|Comparing) .* \d+% \S+ left", frame) for frame in frames)
