"""What the report says about results whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from desip.report.gather import gather
from desip.report.leads import Repeats, Scale
from desip.report.papers import criteria, desip
from desip.report.papers.claims import judged, verdicts
from desip.report.results import Results, published
from desip.report.statistics import Estimate
from desip.report.wording import answer


def records(methods, scores, errors=None):
    for repeat, row in enumerate(scores):
        record = {
            "methods": np.array(methods),
            "metrics": np.array(["accuracy" if errors is None else "mse"]),
            "is_loss": errors is not None,
            "each_values": row[:, None],
            "baselines": np.array(["no skill"]),
            "baseline_values": np.ones((1, 1)),
            "each_usage": np.ones((len(row), 5)),
            "each_weights": np.full((len(row), 5), 0.2),
            "each_curves": np.tile(row[:, None, None] * [3, 2, 0.5, 1, 1], (1, 2, 1)),
            "each_kept": np.full(len(row), 5),
            "each_milliseconds": np.ones(len(row)),
            "each_seconds": np.zeros(len(row)),
            "training_rows": 7,
            "test_rows": 3,
            **dict.fromkeys(["seconds", "split_seconds", "train_seconds"], 0),
        }
        record["each_predictions"] = np.full((len(row), 3, 2), 0.5)
        if errors is not None:
            record |= {"rows": np.arange(errors.shape[1]), "each_predictions": errors[repeat].T}
            record["targets"] = np.zeros(errors.shape[1])
            record["weights"] = np.ones(errors.shape[1])
        yield [record]


def results(means, noise=0.01, repeats=20, regression=True, pool="networks", **study):
    """`means` is data sets x methods."""
    rng, parts = np.random.default_rng(0), []
    for dataset, row in means.iterrows():
        scores = row.to_numpy() * (1 + noise * rng.normal(size=(repeats, len(row))))
        errors = rng.normal(size=(repeats, 2, len(row))) if regression else None
        tables = gather(records(list(means), scores, errors), list(means), False)
        parts.append(
            {name: table.assign(dataset=dataset, pool=pool) for name, table in tables.items()}
        )
    source = {"recipe": {"time": None}, "rows": 9, "columns": {"x": "number"}, "classes": 2}
    source["own"] = False
    about = {
        "study": {"fixed_split": False, "score_all_rows": False, "paper": None, "reference": "full"}
        | study,
        "metrics": {
            "mse": {"title": "MSE", "task": "regression", "is_loss": True},
            "accuracy": {"title": "accuracy", "task": "classification", "is_loss": False},
        },
        "sources": dict.fromkeys(means.index, source),
    }
    return Results(about, {name: pd.concat([part[name] for part in parts]) for name in parts[0]})


def test_a_clear_lead_is_not_denied_for_a_larger_doubtful_one():
    (one,) = results(pd.DataFrame({"full": 1, "oa": 0.7, "re": 0.9}, ["a"])).comparisons
    one.overall.loc["oa", "low"] = -1
    assert answer(one).endswith("That lead is not clear, but re clearly beats the full pool.")


@pytest.mark.parametrize(
    ("mse", "settings", "start"),
    [
        (
            0.8,
            {"noise": 1e-6},
            "The full pool is clearly beaten by oa: it lowers test MSE by 20.0% "
            "(95% interval 20.0 to 20.0) on a, and uses 5 of 5",
        ),
        (0.9, {"noise": 0.2}, "Nothing clearly beats the full pool."),
        (1.2, {}, "Nothing beats the full pool."),
        (0.8, {"repeats": 1}, "The best method is oa."),
        (0.8, {"fixed_split": True}, "The best method is oa."),
    ],
)
def test_the_answer(mse, settings, start):
    (one,) = results(pd.DataFrame({"full": 1, "oa": mse}, ["a"]), **settings).comparisons
    assert answer(one).startswith(start)


@pytest.mark.parametrize(("lead", "verdict"), [(1, "holds"), (-1, "does not hold"), (0, "unclear")])
def test_verdicts(lead, verdict):
    (one,) = results(pd.DataFrame({"full": [1.0]})).comparisons
    assert judged("", one, lead + pd.Series([0.1, -0.2, 0.3, -0.4, 0.5, -0.6])).verdict == verdict


def test_repeats_that_share_a_cut_are_one_observation_and_overlap_widens_the_interval():
    sides = pd.DataFrame({"repeat": range(4), "training_rows": [70, 64] * 2, "test_rows": 30})
    ours, scale = pd.Series([0.1, 0.5, 0.3, 0.7]), Scale("R2", "regression", False)
    lead = Repeats.of(sides, timed=True, fresh=True).lead(ours, 0 * ours, scale)
    variance = np.var([0.2, 0.6], ddof=1) * (1 / 2 + 0.8 / 0.2)
    assert (lead.mean, lead.variance, lead.freedom) == pytest.approx((0.4, variance, 1))


def test_a_repeat_in_which_the_metric_is_undefined_does_not_count():
    scores = np.array([[0.5, 0.6], [np.nan, np.nan], [0.7, 0.9]])
    summary = gather(records(["full", "re"], scores), ["full", "re"], False)["summary"]
    assert (*summary["mean"], *summary["repeats"]) == pytest.approx((0.6, 0.75, 2, 2))


def test_bias_and_variance_add_up_and_the_test_curve_is_optimistic():
    errors = np.random.default_rng(0).normal(2, 3, (200, 500, 1))
    summary = gather(records(["oa"], np.ones((200, 1)), errors), ["oa"], True)["summary"].iloc[0]
    assert (summary["squared_bias"], summary["variance"]) == pytest.approx((4, 9), rel=0.03)
    assert (summary["mean"], summary["size"]) == (0.5, 3)


def test_the_desip_papers_own_figures_agree_with_it():
    table = published("desip_tables")
    table["method"] = (
        table["selection"].map({"static": "", "dynamic": "desip_"}) + table["method"].str.lower()
    )
    means = table.pivot(index="dataset", columns="method", values="mse")
    found = results(means.assign(full=means.max(axis=1)), noise=0, paper="desip")
    tables = {table.name: table.cells for table in desip.listings(found)}
    assert set(tables["paper_agreement"]["As run"]) == {"1.00"}
    assert (
        tables["paper_table2"].set_index("Data set").loc["servo", "desip_re, paper"]
        == "0.0660 ± 0.021"
    )
    claims = list(desip.claims(found))
    assert claims[1].verdict == "holds" and "in 36 of 44" in claims[1].evidence


def test_each_claim_says_whether_plain_networks_change_its_verdict():
    means = pd.DataFrame(1.0, list(desip.TABLE_3), ["full", *desip.STATIC, *desip.DYNAMIC])
    means[desip.STATIC], means[desip.DYNAMIC] = 1.2, 0.9
    usual = results(means, noise=1e-6, paper="desip")
    plain = results(means.assign(full=2.0), noise=1e-6, pool="networks_plain")
    tables = {name: pd.concat([own, plain.tables[name]]) for name, own in usual.tables.items()}
    both = Results(usual.about, tables)
    alone, beside = (verdicts(list(desip.claims(one))).cells for one in (usual, both))
    pd.testing.assert_frame_equal(beside.drop(columns="Sensitivity"), alone)
    assert list(alone["Verdict"][:2]) == ["does not hold", "holds"]
    assert "verdict changes: holds. Gain +40" in beside["Sensitivity"][0]
    assert beside["Sensitivity"][1:].str.contains("verdict stays").all()
    cells = {table.name: table.cells for table in desip.listings(both)}
    assert float(cells["paper_table1"]["full"][0].split()[0]) == pytest.approx(1, abs=0.02)
    of_plain = cells["paper_table1_networks_plain"]
    assert float(of_plain["full"][0].split()[0]) == pytest.approx(2, abs=0.02)


def test_the_criteria_papers_own_figures_agree_with_it():
    table = published("lofstrom_table3").query("pool == 'DT'")
    means = table.pivot(index="dataset", columns="criterion", values="accuracy").rename(
        columns=lambda name: f"rank_{name.lower()}"
    )
    found = results(
        means.assign(full=0.5), noise=0, regression=False, pool="trees", paper="criteria"
    )
    tables = {table.name: table.cells for table in criteria.listings(found)}
    assert list(tables["paper_table5"]["W/D/L"]) == list(tables["paper_table5"]["W/D/L, paper"])
    assert len(tables["paper_table5"]) == 7 and set(
        tables["paper_agreement"]["Median distance"]
    ) == {"0.0000"}
    assert (
        "DI beats EA"
        in [claim.claim for claim in criteria.claims(found) if claim.verdict == "holds"][-1]
    )


@pytest.mark.parametrize("is_loss", [True, False])
def test_bounds_that_say_nothing_are_left_out(is_loss):
    scale = Scale("", "regression", is_loss)
    vague, sure, proven = (
        scale.gain(Estimate(*lead), 0.05) for lead in [(0.1, 0.1, 1), (0.1, 0.01, 19), (9, 0.1, 1)]
    )
    assert np.isnan([vague.low, vague.high]).all() and vague.mean == sure.mean
    assert -15 < sure.low < 0 < sure.high and proven.clear


def test_the_answer_counts_members_as_its_table_does():
    (one,) = results(pd.DataFrame({"full": 1, "oa": 0.8}, ["a"])).comparisons
    one.summary["size"] = 2.5
    assert "uses 2.5 of 5 members" in answer(one)
