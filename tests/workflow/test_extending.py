"""An own method and metric, from a config to the tables of a paper."""

import json
import re
import shlex
import shutil
import sys
from contextlib import chdir
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

from desip.cli import app
from desip.core.errors import InputError
from desip.core.metrics import METRICS
from desip.report import predictions
from desip.report.wording import figure
from desip.selection.citations import entry
from desip.selection.oracle import oracle_predictions
from desip.selection.registry import METHODS
from desip.study import fingerprint
from desip.study.config import parse_config, read_yaml
from desip.study.plan import Plan
from desip.study.sweeps import own_methods
from in_process import findings, summarised
from running import ROOT, call, edit, study
from samples import houses

EXAMPLE = ROOT / "examples/own_selector"
SWEPT, KEY = ["mine_temperature=0.1", "mine_temperature=0.5"], "trees_my_metrics_shortfall"
OWN = {"selector": "my_module:MySelector"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("own") / "example")
    houses(200).to_csv(folder / "houses.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder
    for name in ("my_module", "my_metrics"):
        sys.modules.pop(name, None)


def example(**settings):
    config = read_yaml(EXAMPLE / "study.yaml")
    config["studies"]["mine"] |= {"pools": ["trees"]} | settings
    return config | {"datasets": {"houses": {"path": "houses.csv", "target": "price"}}}


def published(folder, config):
    """The study's files, unpacked."""
    findings(folder, config)
    with chdir(folder):
        jobs = Plan(parse_config(config)).last_jobs("mine")
    shown = folder / jobs["summary"].digest
    for job in (jobs["summary"], jobs["report"].needs["tables"][0]):
        ZipFile(folder / job.file()).extractall(shown)
    return shown


@pytest.fixture(scope="module")
def shown(folder):
    return published(folder, example())


def test_the_guide_shows_the_examples_files_and_its_code_runs(folder):
    guide = (ROOT / "docs/extending.md").read_text()
    assert all(path.read_text() in guide for path in EXAMPLE.glob("*.*"))
    for block in re.findall(r"```python\n(.*?)```", guide, re.S)[1:]:
        exec(block, {})


def test_the_predictions_give_the_summarys_scores(shown):
    rows = pd.read_parquet(shown / "predictions.parquet")
    errors = rows["target"] - rows["prediction"]
    costs = np.maximum(3 * errors, -errors).groupby([rows["dataset"], rows["method"]]).mean()
    summary = pd.read_csv(shown / "summary.csv", index_col=["dataset", "method"])
    assert [*summary.loc["diabetes"].index] == ["full", *SWEPT, "dws"]
    assert costs.to_dict() == pytest.approx(summary["mean"].to_dict())
    assert summary["mean"].is_unique and set(summary["metric"]) == {"my_metrics:shortfall"}


def test_gains_and_pairs_are_against_the_right_methods(shown):
    means = pd.read_csv(shown / "summary.csv").pivot(index="dataset", columns="method")["mean"]

    def gain(method, other):
        return pytest.approx(100 - 100 * stats.gmean(means[method] / means[other]), abs=0.051)

    for method, found, *_ in pd.read_csv(shown / f"tables/gains_{KEY}.csv").to_numpy():
        assert found == gain(method, "dws")
    pairs = pd.read_csv(shown / f"tables/pairs_{KEY}.csv").to_numpy()
    assert len({frozenset(pair[:2]) for pair in pairs}) == len(pairs) == 6
    for method, other, found, record, _ in pairs:
        assert found == gain(method, other) and found >= 0
        assert record.startswith(f"{(means[method] < means[other]).sum()}/")
    assert "dws" not in pd.read_csv(shown / f"tables/t_tests_{KEY}.csv")
    assert "full pool" not in (shown / "details/findings.json").read_text()


def test_the_winner_is_bold_and_the_oracle_only_a_bound(shown):
    means = pd.read_csv(shown / "summary.csv").pivot(index="dataset", columns="method")["mean"]
    cells = pd.read_csv(shown / f"tables/scores_{KEY}.csv", index_col=0)
    latex = (shown / f"tables/scores_{KEY}.tex").read_text().replace(r"$\pm$", "±")
    best = [cells.loc[name, method] for name, method in means.idxmin(axis=1).items()]
    assert re.findall(r"\\textbf\{(.*?)\}", latex) == best
    assert (cells["(oracle bound)"].str.split().str[0].astype(float) < means.min(axis=1)).all()
    naming = {path.stem for path in shown.glob("**/*.csv") if "oracle" in path.read_text()}
    assert naming == {f"scores_{KEY}", f"metrics_{KEY}", "baselines", "citations"}
    lines = (shown / f"tables/metrics_{KEY}.tex").read_text().splitlines()
    assert not [line for line in lines if "& (" in line and "textbf" in line]
    assert "".join(lines).count("textbf") == 2 * 4


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs LaTeX")
def test_the_tables_and_the_bibliography_compile(shown):
    body = "".join(rf"\input{{tables/{path.name}}}\par" "\n" for path in shown.glob("tables/*.tex"))
    (shown / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
        r"\nocite{*}\bibliographystyle{plain}\bibliography{methods}\end{document}"
    )
    call(["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"], shown)
    call(["bibtex", "paper"], shown)
    cited = re.findall(r"bibitem\{(\w+)", (shown / "paper.bbl").read_text())
    assert sorted(cited) == ["breiman1996", "britto2014", "mine", "rooney2004"]
    assert (
        "Your Name. Softmax of local errors. 2027." in (shown / "tables/citations.csv").read_text()
    )


def test_the_verdicts_command_saves_a_model_that_opens_with_trust(folder, monkeypatch):
    config = example(datasets=["houses"], methods=[SWEPT[0], "oracle"], reference=SWEPT[1])
    config["typed"] = {"table": "houses.csv", "configfile": "study.yaml"}
    (verdict,) = findings(folder, config)["verdicts"]
    assert "oracle" not in json.dumps(verdict) and "full pool" not in verdict["text"]
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def desip(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    fit = [*shlex.split(verdict["command"])[1:], "--configfile", "study.yaml", "--method"]
    for name, message in (("mine", "is a sweep.*=0.5"), ("oracle", "bound and no method")):
        with pytest.raises(InputError, match=message):
            desip(*fit, name)
    desip(*fit, SWEPT[1])
    with pytest.raises(InputError, match="--trust my_module:MySelector\n"):
        desip("predict", "houses.desip", "houses.csv")
    desip("predict", "houses.desip", "houses.csv", "--trust", OWN["selector"], "--out", "p.csv")
    assert pd.read_csv("p.csv")["prediction"].corr(houses(200)["price"]) > 0.9


def test_predicted_classes_lead_back_to_the_files_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "_BYTES_AT_ONCE", 1)
    frame = houses().assign(town=lambda table: table["town"].mask(table.index % 7 == 0))
    frame.to_csv(tmp_path / "a.csv", index=False)
    config = study(datasets=["a"], pools=["trees"], methods=["rank_ea", "oracle"], repeats=3)
    config["datasets"] = {"a": {"path": "a.csv", "target": "town"}}
    shown = published(tmp_path, config)
    rows = pd.read_parquet(shown / "predictions.parquet")
    assert [*rows["label"]] == [*frame["town"].iloc[rows["row"] - 2]]  # The header is row 1.
    labels = json.loads((shown / "provenance.json").read_text())["sources"]["a"]["labels"]
    assert [*rows["predicted_label"]] == [labels[one.argmax()] for one in rows["probabilities"]]
    right = rows["label"].astype(str) == rows["predicted_label"].astype(str)
    summary = pd.read_csv(shown / "summary.csv", index_col="method")["mean"]
    assert right.groupby(rows["method"]).mean().to_dict() == pytest.approx(summary.to_dict())
    assert "oracle bound" in (shown / "details/baselines.csv").read_text()
    config["studies"]["mine"]["predictions"] = False
    assert "predictions.parquet" not in ZipFile(summarised(tmp_path, config)).namelist()


def test_an_own_metric_is_about_the_event_in_a_study(tmp_path):
    frame = houses(200)
    frame["price"] = np.where(frame["price"] > frame["price"].quantile(0.7), "dear", "usual")
    frame.to_csv(tmp_path / "a.csv", index=False)
    config = study(datasets=["a"], pools=["trees"], methods=["single_best"], repeats=1)
    config["studies"]["mine"]["scoring"] = "sklearn.metrics:average_precision_score"
    shown = published(tmp_path, config | {"datasets": {"a": {"path": "a.csv", "target": "price"}}})
    summary = pd.read_csv(shown / "summary.csv", index_col="method")["mean"]
    for method, rows in pd.read_parquet(shown / "predictions.parquet").groupby("method"):
        chances = np.stack(rows["probabilities"])[:, 0]
        assert summary[method] == pytest.approx(
            average_precision_score(rows["label"] == "dear", chances)
        )


def test_a_score_without_an_end_gains_in_its_own_unit(folder):
    (folder / "profit.py").write_text("def profit(y, p):\n    return 7 - abs(y - p).mean() / 1e4\n")
    config = example(datasets=["diabetes"], methods=["ds"], scoring="profit:profit", repeats=3)
    shown = published(folder, config)
    means = pd.read_csv(shown / "summary.csv", index_col="method")["mean"]
    gains = pd.read_csv(shown / "tables/gains_trees_profit_profit.csv", index_col=0)
    lead = means - means["dws"]
    assert gains["Gain, difference in profit"].to_dict() == pytest.approx(lead.to_dict(), rel=0.01)
    text = (shown / "details/findings.json").read_text()
    assert " points" not in text and figure(abs(lead.drop("dws").max())) in text


def test_an_own_selectors_threshold_is_tuned_in_a_study(tmp_path, monkeypatch):
    (tmp_path / "even.py").write_text(
        "import numpy as np\nimport desip\nclass Even(desip.Selector):\n"
        "    def fit(self, evidence):\n        return self\n"
        "    def choose(self, inputs, outputs=None):\n"
        "        return desip.Choice(np.full(outputs.shape[:2], 1 / outputs.shape[1]))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    X, y = make_classification(900, 8, n_informative=5, weights=[0.9], random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / "a.csv", index=False)
    config = study(datasets=["a"], pools=["trees"], methods=["even"], repeats=1)
    config["studies"]["mine"]["scoring"] = "balanced_accuracy"
    config["datasets"] = {"a": {"path": "a.csv", "target": "y", "task": "classification"}}
    shown = published(tmp_path, config | {"methods": {"even": {"selector": "even:Even"}}})
    means = pd.read_csv(shown / "summary.csv", index_col="method")["mean"]
    assert means["even"] > means["full"] + 0.05


def test_the_oracle_is_each_rows_best_member():
    rng = np.random.default_rng(0)
    outputs, targets = rng.dirichlet([1, 1, 1], (300, 3)), rng.integers(3, size=300)
    labels, soft = (
        oracle_predictions(outputs, targets, METRICS[name]) for name in ("accuracy", "neg_log_loss")
    )
    for own, target, label, given in zip(outputs, targets, labels, soft, strict=True):
        assert (label.argmax() == target) == (target in own.argmax(axis=1))
        assert given[target] == own[:, target].max()
    amounts = oracle_predictions(np.array([[1.0, 5, 9]] * 2), np.array([4.0, 0]), METRICS["r2"])
    assert amounts.tolist() == [5, 1]


def jobs_of(folder, config):
    for cached in (fingerprint.fingerprint, fingerprint._inspect):
        cached.cache_clear()
    with chdir(folder):
        last = Plan(parse_config(config)).last_jobs("mine")["summary"]
    return {job.file() for job in last.upstream(set())}


def test_a_change_reruns_only_what_it_concerns(folder):
    def rerun(config):
        files = jobs_of(folder, config) - before
        return {file.rpartition("/")[2].rpartition("-")[0] for file in files}

    before, scoring, wider = jobs_of(folder, example()), {"scores", "summary"}, example()
    wider["methods"]["mine"]["parameters"]["temperature"].append(2)
    assert rerun(wider) == {"mine_temperature=2", *scoring}
    assert rerun(example(methods=["mine", "oracle", "dw"])) == {"dw", *scoring}
    assert rerun(example(methods=["mine"])) == scoring
    assert rerun(example(methods=["mine", "oracle", "dws"], reference="full")) == {"summary"}
    for file, old, new, methods in (
        ("my_module.py", "(10)", "(11)", SWEPT),
        ("my_metrics.py", "3 *", "4 *", [*SWEPT, "full", "dws"]),
    ):
        edit(folder / file, old, new)
        assert rerun(example()) == {*methods, *scoring}
        edit(folder / file, new, old)
    assert not rerun(example())


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("{a: 1e-3, b: [[8, 4]]}", {"m": {"a": 0.001, "b": [8, 4]}}),
        (
            "{a: [-1, x/y], b: 2}",
            {"m_a=-1": {"a": -1, "b": 2}, "m_a=x_y": {"a": "x/y", "b": 2}},
        ),
        ("{a: [[8, 4], null]}", {"m_a=8_4": {"a": [8, 4]}, "m_a=None": {"a": None}}),
        ("{a: [1, '1']}", {"m_a=no1": {"a": 1}, "m_a=no2": {"a": "1"}}),
        (
            "{a: [1, 2], b: [3, 4]}",
            {f"m_a={a}_b={b}": {"a": a, "b": b} for a in (1, 2) for b in (3, 4)},
        ),
    ],
)
def test_a_list_is_a_sweep(parameters, expected):
    config = parse_config({"methods": {"m": OWN | {"parameters": yaml.safe_load(parameters)}}})
    assert {name: own.parameters for name, own in own_methods(config).items()} == expected


def test_parameters_may_share_the_names_of_desips_settings(tmp_path, monkeypatch):
    (tmp_path / "free.py").write_text(
        "from dataclasses import dataclass\nimport numpy as np\nimport desip\n"
        "@dataclass\nclass Free(desip.StaticSelector):\n    size: int = 0\n    ordering: int = 0\n"
        "    def fit(self, evidence):\n"
        "        self.choice = desip.Choice(np.ones((1, self.ordering)))\n        return self\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    config = study(datasets=["diabetes"], pools=["trees"], methods=["free"], repeats=1)
    own = {"selector": "free:Free", "parameters": {"size": 999, "ordering": 1}}
    # NumPy would spread the one weight over all members.
    with pytest.raises(InputError, match=r"`weights` must be an array of shape.*Got \(1, 1\)"):
        summarised(tmp_path, config | {"methods": {"free": own}})


@pytest.mark.parametrize(
    ("own", "settings", "message"),
    [
        ({"selector": "my_module:Absent"}, {}, "Cannot import"),
        ({"selector": "my_metrics:shortfall"}, {}, "not a subclass of desip.Selector"),
        (OWN | {"parameters": {"heat": 1}}, {}, "cannot build.*'heat'"),
        (OWN | {"parameters": {"seed": 1}}, {}, "desip sets `seed`"),
        (OWN | {"parameters": {"temperature": []}}, {}, r"write \[\[\]\]"),
        (OWN | {"parameters": {"t" * 60: [1, 2]}}, {}, "too long"),
        (OWN | {"size": 3}, {}, "does not take size"),
        (OWN | {"citation": "Mine 2027"}, {}, "Or give a BibTeX entry"),
        (OWN | {"citation": "@misc{a, title = {b}"}, {}, "balanced braces"),
        (OWN | {"citation": "@misc{rooney2004, title = {b}}"}, {}, "Two different citations"),
        (OWN, {"datasets": ["wine_builtin"]}, "'mine' is not for classification"),
        (OWN, {"datasets": ["diabetes", "wine_builtin"]}, "reference 'dws' is not for class"),
        (OWN, {"reference": "oracle"}, "bound and no method"),
        ({"method": "oracle"}, {}, "bound and no method"),
        (OWN | {"parameters": {"temperature": [1, 2]}}, {"reference": "mine"}, "is a sweep"),
        (OWN, {"scoring": "my_metrics:absent"}, "Cannot import"),
    ],
)
def test_a_mistake_is_refused_while_planning(folder, own, settings, message):
    with pytest.raises(InputError, match=message):
        Plan(parse_config(example(**settings) | {"methods": {"mine": own}})).last_jobs("mine")


def test_every_method_has_a_readable_source():
    texts = {entry(one.citation).text for table in METHODS.values() for one in table.values()}
    assert not [text for text in texts if set(text) & set("\\{}")]
    assert any(text.startswith("Löfström, Tuve") for text in texts)
