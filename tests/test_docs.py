"""The examples in the docs run."""

import re
import shutil

import pandas as pd

from desip.study.config import read_yaml
from running import ROOT, SUMMARY, snakemake


def test_the_library_guide():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert len(blocks) == 5
    exec("\n".join(blocks), {})


def test_the_example_of_saving(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.S)
    exec(block, {})


def test_the_example_of_predictions():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/predictions.md").read_text(), re.S)
    exec(block, {})


def test_the_own_method_example(tmp_path):
    folder = shutil.copytree(ROOT / "examples/own_method", tmp_path / "example")
    snakemake(folder, read_yaml(folder / "study.yaml"), SUMMARY)
    summary = pd.read_csv(folder / SUMMARY, index_col="method")
    assert list(summary.index) == ["full", "trimmed", "desip_trimmed", "trimmed_k10"]
    assert summary.loc["trimmed_k10", "size"] == 2
    assert summary["mean"].between(2500, 4000).all()
