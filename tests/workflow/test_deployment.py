"""`--sdm conda`, with a stand-in for conda whose environments borrow the tests' libraries."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml

from running import ROOT, SUMMARY, call, copy_of_desip, snakemake, study
from samples import houses

SITE = Path(sysconfig.get_path("purelib"))
CONFIG = study(datasets=["houses"], repeats=1, methods=["greedy"]) | {
    "datasets": {"houses": {"path": "houses.csv", "target": "price"}}
}
CONDA = f"""#!{sys.executable}
import json, pathlib, sys, venv

words, home = sys.argv[1:], pathlib.Path(__file__).parents[1]
if "create" in words:
    named = "--name" in words
    place = home / "envs" / words[words.index("--name" if named else "--prefix") + 1]
    venv.create(place, symlinks=True)
    (place / "lib/built.py").touch()  # Like its libraries, this is newer than the plan.
    site = next(place.glob("lib/*/site-packages"))
    for path in pathlib.Path({str(SITE)!r}).iterdir():
        if "desip" not in path.name:
            (site / path.name).symlink_to(path)
    (site / "built.pth").write_text(f"{{place.absolute()}}/lib\\nimport built\\n")
print("conda 26.1.0" if "--version" in words else json.dumps({{
    "conda_prefix": str(home), "platform": "linux-64", "get": {{"channel_priority": "strict"}},
    "envs": [str(path) for path in home.glob("envs/*")],
}}))
"""
DEPLOYED = """
configfile: "my.yaml"

module desip:
    snakefile: github("someone/desip", path="workflow/Snakefile", tag="v1")
    config: config

use rule * from desip
"""


@pytest.fixture
def conda(tmp_path):
    """The environment variables that put it on the path."""
    houses().to_csv(tmp_path / "houses.csv", index=False)
    (tools := tmp_path / "conda/bin").mkdir(parents=True)
    (tools / "conda").write_text(CONDA)
    (tools / "conda").chmod(0o755)
    (tools / "activate").write_text('export PATH="$1/bin:$PATH"\n')
    return {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}


def test_an_installed_desip_brings_none_of_its_neighbours_into_the_environment(tmp_path, conda):
    library, environment = copy_of_desip(tmp_path)
    # Like a compiled package, this neighbour works only under the host's Python.
    (library.parent / "python_calamine.py").write_text(
        "raise ImportError('built for another Python')"
    )
    config = study(datasets=["friedman3"], repeats=1, methods=["greedy"])
    snakemake(tmp_path, config, SUMMARY, "--sdm", "conda", env=environment | conda)
    assert list(pd.read_csv(tmp_path / SUMMARY)["method"]) == ["full", "greedy"]


def test_the_workflow_catalogs_way_needs_only_snakemake(tmp_path, conda):
    for name in ("workflow", "config", "envs", "src"):
        skipped = shutil.ignore_patterns("__pycache__", "bundle")
        shutil.copytree(ROOT / name, tmp_path / "hub/someone/desip" / name, ignore=skipped)
    git = ["git", "-c", "user.name=desip", "-c", "user.email=desip@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"], ["tag", "v1"]):
        call([*git, *words], tmp_path / "hub/someone/desip")
    (host := tmp_path / "host").mkdir()
    for path in SITE.iterdir():
        if not re.match(r".*(desip|slurm)|numpy|pandas|numba|scipy|sklearn", path.name):
            (host / path.name).symlink_to(path)
    environment = conda | {
        "PYTHONPATH": str(host),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "GIT_CONFIG_COUNT": "1",  # So that git finds the repository in the folder above.
        "GIT_CONFIG_KEY_0": f"url.file://{tmp_path}/hub/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/",
        "GITHUB_TOKEN": "",
    }
    (tmp_path / "Snakefile").write_text(DEPLOYED)
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(CONFIG | {"pools": {}}))
    command = [sys.executable, "-S", "-m", "snakemake", SUMMARY, "--cores", "2"]
    assert "add --sdm conda" in call(command, tmp_path, check=False, env=environment)
    assert "Used 60 rows" in call([*command, "--sdm", "conda"], tmp_path, env=environment)
    assert list(pd.read_csv(tmp_path / SUMMARY)["method"]) == ["full", "greedy"]


def test_the_environment_has_the_floors_of_the_package():
    *listed, from_pip = yaml.safe_load((ROOT / "envs/desip.yaml").read_text())["dependencies"]
    listed = {one.replace("-base", "") for one in [*listed, *from_pip["pip"]] if ">=" in one}
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert listed == {one for one in required if not re.match("rich|snakemake|skops|typer", one)}
