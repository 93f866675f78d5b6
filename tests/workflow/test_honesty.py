"""Results depend on the training rows and the seed, and on nothing else."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from desip.core.files import read_records, write_records
from desip.data.recipe import Recipe
from desip.data.splits import Split
from desip.data.table import load_table
from desip.selection.registry import METHODS
from desip.study.config import Config
from desip.study.definitions import find_pool
from desip.study.stages import select, split, train
from running import SUMMARY, snakemake, study
from samples import houses


def predictions(folder, arrays, task, pool_name):
    """Each method's test predictions on one split, through the workflow's own stages."""
    table, training, answers, outputs, choice = (folder / f"{name}.npz" for name in "abcde")
    write_records(table, [arrays])
    split.run(table, {}, "", "0-1", training, answers)
    pool = find_pool(pool_name, task, Config())
    how = pool.trainer, pool.settings, pool.native, pool.needs_validation
    train.run(training, table, *how, [], outputs)
    made = {}
    small = METHODS[task]["adaptive"].within(2)
    for name, one in (METHODS[task] | {"small": small}).items():
        if one.needs_validation and not pool.needs_validation:
            continue
        method = one.selector, one.settings, one.votes, asdict(one.budget) if one.budget else {}
        select.run(training, outputs, [], name, *method, "", choice)
        made[name] = next(read_records(choice))["predictions"]
    return made


@pytest.mark.parametrize("pool", ["networks", "mixed"])
@pytest.mark.parametrize(("target", "task"), [("price", "regression"), ("town", "classification")])
def test_test_rows_influence_no_choice(tmp_path, target, task, pool):
    houses().to_csv(tmp_path / "houses.csv", index=False)
    # A split by time ignores the targets, which a stratified one cannot.
    arrays = load_table(tmp_path / "houses.csv", Recipe(target, time="sold")).arrays
    _, test = Split().sides("", 0, 60, times=arrays["times"])
    before = predictions(tmp_path, arrays, task, pool)
    arrays["targets"] = np.array(arrays["targets"])
    arrays["targets"][test] = 0
    arrays["values"][test[1:], 0] = 1e6
    after = predictions(tmp_path, arrays, task, pool)
    for name in before:
        np.testing.assert_allclose(after[name][0], before[name][0], rtol=1e-12, err_msg=name)
    assert not np.array_equal(after["full"], before["full"])


def test_cores_blocks_and_other_data_sets_change_nothing(tmp_path):
    methods = ["desip_ga", "adaptive", "search_med"]
    runs = {
        "whole": (1, study(datasets=["friedman3", "wine_builtin"], block_size=3)),
        "blocks": (4, study(datasets=["friedman2", "friedman3", "wine_builtin"], block_size=2)),
    }
    tables = []
    for name, (cores, config) in runs.items():
        config["studies"]["mine"] |= {"repeats": 3, "methods": methods, "pools": ["networks"]}
        (tmp_path / name).mkdir()
        snakemake(tmp_path / name, config, SUMMARY, cores=cores)
        tables.append(
            pd.read_csv(tmp_path / name / SUMMARY, dtype=str)
            .query("dataset != 'friedman2'")
            .to_csv(index=False)
        )
    assert tables[0] == tables[1] and tables[0].count("\n") == 7
