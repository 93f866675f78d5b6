"""Budgets in a study, and the smallest model that its report names."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import desip
from desip.core.errors import InputError
from desip.core.files import read_records
from desip.core.folds import derive_seed
from desip.report.figures import smallest as figures
from desip.report.figures.style import method_colours
from desip.report.results import Results
from desip.report.smallest import Front, fronts_of, undominated
from desip.selection.budget.limit import Budget
from desip.study.budgets import options_of, read_costs
from desip.study.command import fit_commands
from desip.study.config import parse_config
from desip.study.plan import Plan
from in_process import findings, summarised
from running import study
from samples import houses, predicted

COSTS = {"pred_far": 1, "pred_high": 2, "pred_low": 2.5}


def own_study(folder, frame, recipe, **settings):
    frame.to_csv(folder / "a.csv", index=False)
    datasets = {"a": {"path": "a.csv"} | recipe}
    return study(datasets=["a"], **{"repeats": 4} | settings) | {"datasets": datasets}


def test_the_front_and_the_smallest():
    models = pd.DataFrame(
        {"kept": [32, 8, 8, 4, 9], "loss": [100, 100.9, 100.5, 101.1, 105]},
        pd.MultiIndex.from_product([["p"], list("abcde")]),
    )
    assert undominated(models["kept"], models["loss"]).tolist() == [True, False, True, True, False]
    text = Front("", "", "test MSE", models).text
    assert "is c on p, with 8 members, at 100.5. The best is a on p" in text
    assert "picked by these test scores" in text


def test_a_study_keeps_its_budget_and_its_command_fits_what_it_measured(cli, tmp_path):
    recipe, frame = {"target": "y", "member": ["pred_*"]}, predicted()
    config = own_study(tmp_path, frame, recipe, budget=3, costs=COSTS)
    usage = Results.read(summarised(tmp_path, config)).tables["usage"]
    assert set(usage.query("method == 'full'")["share"]) == {1}
    for path in tmp_path.glob("results/.cache/a/*/*/*/*/*/[!f]*.npz"):
        assert all((one["usage"] > 0) @ [*COSTS.values()] <= 3 for one in read_records(path))
    found = findings(tmp_path, config)
    command = found["verdicts"][0]["command"]
    assert "single member of those chosen for the budget" in found["verdicts"][0]["text"]
    assert "--method full" not in command and "--budget 3 --costs pred_far=1 --costs" in command

    (answers,) = tmp_path.glob("results/.cache/a/*/*/*/answers.npz")
    test = frame.loc[next(read_records(answers))["rows"]]
    frame.drop(index=test.index).to_csv("a.csv", index=False)
    words = shlex.split(command)
    said = cli(*words[1:], "--seed", derive_seed(0, "", 0))
    assert "(costs 2" in said and "of a budget of 3." in said
    (path,) = tmp_path.glob(
        f"results/.cache/a/*/*/*/*/*/{words[words.index('--method') + 1]}-*.npz"
    )
    expected = next(read_records(path))["predictions"]
    np.testing.assert_allclose(desip.load("a.desip").predict(test), expected)


def test_budgets_by_name_and_by_size(tmp_path):
    methods = ["adaptive", "adaptive@4", "small", "desip_oa"]
    config = own_study(tmp_path, houses(), {"target": "price"}, pools=["networks"], methods=methods)
    config["methods"] = {"small": {"method": "full", "budget": 1.5, "costs": "size"}}
    results = Results.read(summarised(tmp_path, config))
    ((models, front),) = ((one.models.loc["networks"], one) for one in fronts_of(results))
    assert models["kept"].drop("small").tolist() == [32, 32, 4, 32]
    assert 1 <= models.loc["small", "kept"] <= 3 and (models["milliseconds"] > 0).all()
    near = models[models["loss"] <= 1.01 * models["loss"].min()]
    assert models.loc[front.smallest[1], "kept"] == near["kept"].min()
    (stated,) = findings(tmp_path, config)["smallest"]
    assert front.text in stated["text"] and stated["command"].startswith("desip fit a.csv")
    (picture,) = figures.pictures(results, method_colours(list(models.index)))
    for axes, column in zip(picture.figure.axes, ("kept", "milliseconds"), strict=True):
        on_front = undominated(models[column], models["loss"])
        best = models[on_front].sort_values(column)
        np.testing.assert_allclose(axes.collections[0].get_offsets(), best[[column, "loss"]])
        np.testing.assert_allclose(axes.lines[0].get_xydata(), models[~on_front][[column, "loss"]])
        assert [label.get_text() for label in axes.texts] == [*best.index]


def test_nothing_over_the_budget_is_recommended(tmp_path):
    settings = {"pools": ["trees"], "methods": ["greedy"], "budget": 1}
    frame = predicted(300).filter(["x", "y"]).assign(z=np.arange(300) % 7)
    found = findings(tmp_path, own_study(tmp_path, frame, {"target": "y"}, **settings))
    (verdict,), (smallest,) = found["verdicts"], found["smallest"]
    assert "It is clearly worse than the full pool" in verdict["text"]
    assert "full" not in smallest["text"] and "with 1 member," in smallest["text"]
    assert verdict["command"] == smallest["command"]
    assert verdict["command"].endswith("--method greedy --budget 1")


@pytest.mark.parametrize(("method", "budget"), [("greedy@4", 3), ("small", 3), ("small@3", None)])
def test_run_and_fit_refuse_two_budgets(cli, method, budget):
    own = {"methods": {"small": {"method": "greedy", "budget": 4}}}
    config = study(datasets=["diabetes"], methods=[method], budget=budget) | own
    with pytest.raises(InputError, match="more than one budget"):
        Plan(parse_config(config)).parts("mine")
    Path("own.yaml").write_text(json.dumps(own))
    options = ["--method", method, "--configfile", "own.yaml", *["--budget", 3] * bool(budget)]
    with pytest.raises(InputError, match="more than one budget"):
        cli("fit", "old.csv", "--target", "price", *options)


def test_a_command_does_not_repeat_the_budget_of_a_definition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = own_study(tmp_path, houses(), {"target": "price"}, methods=["small", "greedy@2"])
    config = parse_config(config | {"methods": {"small": {"method": "greedy", "budget": 4}}})
    commands = fit_commands(config.studies["mine"], Plan(config).parts("mine"), config, [])
    ends = commands["a"]["ends"]["networks"]
    assert ends["small"].endswith("--method small") and ends["greedy@2"].endswith("--budget 2")


def test_a_tables_members_take_unequal_costs_by_name_alone(cli, tmp_path):
    recipe, asked = {"target": "y", "member": ["pred_*"]}, "pred_far=COST,pred_high=COST,pred_low"
    config = own_study(tmp_path, predicted(), recipe, budget=1, costs=[1, 9, 9])
    with pytest.raises(InputError, match=asked):
        Plan(parse_config(config)).parts("mine")
    words = ["fit", "a.csv", "--target", "y", "--member", "pred_*", "--budget", 2, "--costs"]
    with pytest.raises(InputError, match=asked):
        cli(*words, "1,9,9")
    assert "Uses 1 of 3" in cli(*words, "2,2,2")
    with pytest.raises(InputError, match=r"Pool 'mixed': costs has 2 .* members: boosted trees, "):
        cli("fit", "old.csv", "--target", "price", "--budget", 2, "--costs", "1,2")


def test_fit_tells_the_size_of_its_file(cli):
    options = ["--pool", "networks", "--budget", 1.5, "--costs", "size"]
    said = cli("fit", "old.csv", "--target", "price", *options)
    assert f"The file takes {Path('old.desip').stat().st_size / 1000:.1f} kB." in said
    assert "--method greedy" in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"costs": "time"}, "Give a budget"),
        ({"budget": True}, "must be a number"),
        ({"budget": 2, "costs": [1, 1]}, "the pool has 32 members"),
        ({"budget": 2, "methods": ["full"]}, "full@3"),
        ({"methods": ["adaptive@0.5"]}, "buys no member"),
    ],
)
def test_a_wrong_budget_stops_the_plan(settings, words):
    with pytest.raises(InputError, match=words):
        Plan(parse_config(study(datasets=["diabetes"], **settings))).parts("mine")


@pytest.mark.parametrize(
    ("pools", "added"), [(None, ["adaptive@8", "adaptive@2"]), (["networks"], [])]
)
def test_desip_run_adds_small_models_only_beside_the_strong_pool(pools, added):
    config = study(datasets=["diabetes"], pools=pools) | {"typed": {"table": "a.csv"}}
    parts = Plan(parse_config(config)).parts("mine")
    assert [one for part in parts for one in part.methods if "@" in one] == added


@pytest.mark.parametrize("costs", ["time", [1.0, 0.1, 1e-7], {"a=1,b": 1.0, "deep network": 2.5}])
def test_costs_pass_through_a_command(costs):
    assert read_costs(list(options_of(Budget(1.0, costs)))[3::2]) == costs


def test_costs_as_people_type_them():
    assert read_costs(["a=1, b,c=2"]) == {"a": 1, "b,c": 2}
    assert read_costs(["1,2", "3"]) == [1, 2, 3]
    for wrong in (["speed"], ["a=1,a=2"], ["a=1", "2"], ["1,nan"], ["time", "size"], ["a="]):
        with pytest.raises(InputError, match="costs"):
            read_costs(wrong)
