"""The command line and the workflow."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from speed import features
from speed.measure import Cost, command, generated, row

DESIP, SNAKEMAKE = (Path(sys.executable).with_name(name) for name in ("desip", "snakemake"))
SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
FIRST_FIT = "import desip, numpy; desip.DESIPRegressor().fit(numpy.eye(9), numpy.arange(9))"
# What a scikit-learn user would write in place of `desip fit` and `desip predict`.
THEIR_FIT = """
import joblib, pandas
from sklearn import compose, ensemble, neural_network, preprocessing
X = pandas.read_csv("table.csv"); y = X.pop("y")
network = neural_network.MLPRegressor(hidden_layer_sizes=(5,), activation="tanh", solver="lbfgs")
bag = ensemble.BaggingRegressor(network, 32)
model = compose.TransformedTargetRegressor(bag, transformer=preprocessing.StandardScaler())
joblib.dump(model.fit(X, y), "model")
"""
THEIR_BLEND = """
import joblib, pandas
from sklearn import ensemble
X = pandas.read_csv("table.csv"); y = X.pop("y")
joblib.dump(ensemble.HistGradientBoostingRegressor().fit(X, y), "model")
"""
THEIR_STACK = """
import joblib, pandas
from sklearn import ensemble, linear_model, neural_network
X = pandas.read_csv("table.csv"); y = X.pop("y")
members = {
    "boosted": ensemble.HistGradientBoostingRegressor(),
    "forest": ensemble.RandomForestRegressor(min_samples_leaf=5, max_features=0.3),
    "network": neural_network.MLPRegressor(hidden_layer_sizes=(64, 64), early_stopping=True),
    "linear": linear_model.Ridge(),
}
joblib.dump(ensemble.StackingRegressor([*members.items()]).fit(X, y), "model")
"""
THEIR_PREDICT = """
import joblib, pandas
pandas.Series(joblib.load("model").predict(pandas.read_csv("table.csv").drop(columns="y"))).to_csv("out")
"""


def python(code, folder, **environment):
    return command([sys.executable, "-c", code], folder, OMP_NUM_THREADS="1", **environment)


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        for code, peer in [
            ("import desip", "import numpy"),
            ("from desip import AdaptiveRegressor", "from deslib.des import METADES"),
        ]:
            yield row(code, "", python(code, folder), peer, python(peer, folder))
        for work in ("first fit, compiling", "first fit, cached"):
            yield row(work, "9 x 9 x 32", python(FIRST_FIT, folder, NUMBA_CACHE_DIR=folder))


def command_line():
    for rows in (200, 2000, 20_000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            X, y = generated(rows, 10, 1)
            pd.DataFrame(X).add_prefix("x").assign(y=y).round(5).to_csv(
                f"{folder}/table.csv", index=False
            )
            size, table = f"{rows} x 10 x 32", ["table.csv", "--target", "y"]
            for work, words, code in [
                ("desip fit", ["fit", *table, "--pool", "networks"], THEIR_FIT),
                (
                    "desip predict",
                    ["predict", "table.desip", "table.csv", "--out", "ours.csv"],
                    THEIR_PREDICT,
                ),
            ]:
                theirs = python(code, folder) if rows <= 20_000 else None
                yield row(
                    work,
                    size,
                    command([DESIP, *words], folder, OMP_NUM_THREADS="1"),
                    "scikit-learn script",
                    theirs,
                )
            for work in ("desip run, 2 repeats, 2 cores", "desip run, idle"):
                yield row(
                    work,
                    size,
                    command(
                        [DESIP, "run", *table, "--pool", "networks", "--repeats", 2, "--cores", 2],
                        folder,
                    ),
                )
            timings = pd.read_csv(f"{folder}/results/table/details/timings.csv").fillna("")
            for stage in timings.itertuples():
                yield row(
                    f"stage, per repeat: {stage.stage} {stage.method}", size, Cost(stage.median)
                )


def own_predictions():
    """A real table, with ten members' predictions and groups."""
    for rows in features.ROWS:
        _, known, _ = features.predictions("VietNamI", rows)
        frame = features.as_frame(known).assign(commune=known.groups, y=known.targets)
        table = ["table.csv", "--target", "y", "--task", "regression", "--group", "commune"]
        given, size = [*table, "--member", "pred_*"], f"VietNamI, {rows} rows"
        with tempfile.TemporaryDirectory() as folder:
            frame.round(5).to_csv(f"{folder}/table.csv", index=False)
            for work, words, code in [
                ("fit --member", ["fit", *given], THEIR_BLEND),
                ("predict, a blend", ["predict", "table.desip", "table.csv"], THEIR_PREDICT),
                ("fit, on mixed", ["fit", *table], THEIR_STACK),
                ("predict, on mixed", ["predict", "table.desip", "table.csv"], THEIR_PREDICT),
                ("run --member, 20 repeats", ["run", *given], None),
            ]:
                ours, theirs = command([DESIP, *words], folder), code and python(code, folder)
                yield row(f"desip {work}", size, ours, "scikit-learn script" * bool(code), theirs)


def studies(mirror):
    """From an empty folder. The default run also starts with nothing compiled."""
    options = ["--cores", 8, "--snakefile", SNAKEFILE]
    options += ["--config", f"mirror={mirror.absolute()}"] if mirror else []
    for target in ("default", "desip", "criteria"):
        with tempfile.TemporaryDirectory() as folder:
            cold = {"NUMBA_CACHE_DIR": f"{folder}/compiled"} if target == "default" else {}
            yield row("snakemake", target, command([SNAKEMAKE, target, *options], folder, **cold))


def planning():
    with tempfile.TemporaryDirectory() as folder:
        X, y = generated(500, 10, 1)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(f"{folder}/table.csv", index=False)
        datasets = {f"set{index}": {"path": "table.csv", "target": "y"} for index in range(100)}
        config = {
            "datasets": datasets,
            "studies": {"large": {"datasets": list(datasets), "repeats": 1000}},
        }
        Path(folder, "large.json").write_text(json.dumps(config))
        options = ["--dry-run", "--cores", 8, "--snakefile", SNAKEFILE]
        small = command([SNAKEMAKE, "desip", *options], folder)
        large = command([SNAKEMAKE, "large", *options, "--configfile", "large.json"], folder)
        yield row("dry run", "100 data sets x 1000 repeats", large, "the desip study", small)
