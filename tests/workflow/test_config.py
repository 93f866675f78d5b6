import json
from contextlib import chdir

import pytest

from desip.core.errors import InputError
from desip.study.config import RULE_NAMES, Config, parse_config, read_yaml
from desip.study.plan import Plan
from running import ROOT, planned, snakemake, study
from samples import houses

RIDGE = {"class": "sklearn.linear_model.Ridge"}


def mine(**settings):
    return study(**{"datasets": ["diabetes"]} | settings)


def with_method(**method):
    return mine(methods=["own"]) | {"methods": {"own": method}}


def with_pool(**pool):
    return mine(pools=["own"]) | {"pools": {"own": pool}}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (mine(repeat=3), "studies.mine.repeat: unknown key. Nearest: repeats"),
        ({"studys": {}}, "Nearest: studies"),
        ({"datasets": {"a": {"path": "a", "target": "y", "groups": "g"}}}, "Nearest: group"),
        ({"datasets": {"../up": {"path": "a", "target": "y"}}}, "part of a path"),
        ({"datasets": {".hidden": {"path": "a", "target": "y"}}}, "part of a path"),
        ({"studies": {"train": {"datasets": ["diabetes"]}}}, "a rule of the workflow"),
        (mine(repeats=0), "repeats"),
        (mine() | {"run": ["mien"]}, "no study 'mien'. Nearest: mine"),
        (mine(datasets=["diabetis"]), "no data set 'diabetis'. Nearest: diabetes"),
        (mine(methods=["desip_r"]), "no method 'desip_r'. Nearest: desip_re"),
        (mine(methods=["rank_ea"]), "not for regression"),
        (mine(pools=["tree"]), "no pool 'tree'. Nearest: trees"),
        (mine(scoring="rsme"), "no scoring 'rsme'. Nearest: rmse"),
        (mine(scoring="roc_auc"), "is for classification"),
        (mine(folds=500), "too few for 500 folds"),
        (
            mine(datasets=["a"]) | {"datasets": {"a": {"path": "absent.csv", "target": "y"}}},
            "no file",
        ),
        (with_method(method="oa", n_neighbors=3), "does not take n_neighbors"),
        (with_method(method="oa", size=40), "pool's 32"),
        (with_method(method="own"), "itself"),
        (with_method(ordering="absent:function"), "Cannot import"),
        (with_method(method="oa", parameters={"power": 1}), "cannot call"),
        (with_pool(pool="networks", n_estimators=10**6), "limit is 5,000"),
        (with_pool(pool="networks", hidden=5000), "limit is 12,000"),
        (with_pool(bag=RIDGE | {"parameters": {"alfa": 1}}), "alfa"),
        (
            with_pool(members=[{"class": "sklearn.svm.SVC"}]),
            "SVC cannot be in a pool for regression",
        ),
        (with_pool(bag=RIDGE, members=[RIDGE]), "exactly one"),
    ],
)
def test_a_mistake_is_refused_while_planning(config, message):
    with pytest.raises(InputError, match=message):
        Plan(parse_config(config)).parts("mine")


def test_the_workflow_refuses_without_a_traceback_or_a_job(tmp_path):
    text = snakemake(tmp_path, mine(methods=["nope"]), check=False)
    assert "no method 'nope'" in text and "Traceback" not in text
    assert not (tmp_path / "results").exists()


def test_an_own_table_may_take_a_catalogue_name_but_not_into_a_paper(tmp_path):
    houses().to_csv(tmp_path / "wine.csv", index=False)
    table = {"path": "wine.csv", "target": "price", "time": "sold"}
    config = mine(datasets=["wine"]) | {"datasets": {"wine": table}}
    assert planned(tmp_path, config)["train"] == 1
    assert "hides the paper's" in snakemake(tmp_path, config, "criteria", "--dry-run", check=False)


def test_every_built_in_study_can_be_planned():
    plan = Plan(parse_config(read_yaml(ROOT / "config/config.yaml")))
    assert all(plan.parts(name) for name in plan.config.studies)


@pytest.mark.parametrize("name", ["neighbours", "distances"])
def test_future_work_reuses_the_papers_pools(name):
    plan = Plan(parse_config(read_yaml(ROOT / "config/config.yaml")))
    own, papers = (plan.parts(one)[0].scores[0].needs["outputs"][0] for one in (name, "desip"))
    assert own.digest == papers.digest
    assert "tie_copies: false" in own.needs["training"][0].params["protocol"]


def test_yaml_exponents_are_numbers():
    config = parse_config(with_pool(bag=RIDGE | {"parameters": {"alpha": "1e-3"}}))
    assert config.pools["own"].bag.parameters == {"alpha": 0.001}


def test_the_default_run_needs_no_download_and_the_papers_plan(tmp_path):
    default, papers = (
        planned(tmp_path, {"mirror": None}),
        planned(tmp_path, {"mirror": None}, "papers"),
    )
    assert default["train"] == 8 and not default["download"]
    assert (papers["download"], papers["train"]) == (41, 11 + 30 * 2)
    assert set(default | papers) - {"papers"} == RULE_NAMES - {"all", "fit_plain"}


def test_the_schema_is_the_typed_configs():
    """To renew it, run the command in config/README.md."""
    assert (
        json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
        == Config.model_json_schema()
    )
    parse_config(read_yaml(ROOT / "config/config.yaml"))


def test_only_desip_run_adds_the_strong_pool_and_spares_it_the_papers_methods(tmp_path):
    houses().to_csv(tmp_path / "a.csv", index=False)
    datasets = {"a": {"path": str(tmp_path / "a.csv"), "target": "price"}}
    config = {"datasets": datasets, "studies": {"mine": {"datasets": ["a"]}}}
    with chdir(tmp_path):
        plain, typed = (
            {part.pool: [*part.methods] for part in Plan(parse_config(config | more)).parts("mine")}
            for more in ({}, {"typed": {"table": "a.csv"}})
        )
    assert list(plain) == ["networks"]
    assert typed == {
        "networks": [*plain["networks"], "adaptive@8"],
        "mixed": ["full", "single_best", "greedy", "stacking", "adaptive", "adaptive@2"],
    }
