"""Run the workflow and the command line as a user would."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SUMMARY = "results/mine/summary.csv"


def call(command, folder, check=True, env=None, **options):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=os.environ | (env or {}),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=400,
        **options,
    )
    assert (done.returncode == 0) == check, done.stdout[-5000:]
    return done.stdout


def snakemake_command(folder, config, *words, cores=2):
    (folder / "my.yaml").write_text(json.dumps(config))
    fixed = ["-s", ROOT / "Snakefile", "--cores", str(cores), "--configfile", "my.yaml"]
    return [sys.executable, "-m", "snakemake", *words, *fixed]


def snakemake(folder, config, *words, cores=2, **options):
    return call(snakemake_command(folder, config, *words, cores=cores), folder, **options)


def planned(folder, config, *words, **options):
    """How many jobs of each rule a run would start."""
    text = snakemake(folder, config, *words, "--dry-run", **options)
    counts = dict(re.findall(r"(?m)^(\w+) +(\d+)$", text))
    assert counts or "Nothing to be done" in text, text
    return Counter({rule: int(count) for rule, count in counts.items() if rule != "total"})


def desip(folder, *words, **options):
    return call([Path(sys.executable).with_name("desip"), *words], folder, **options)


def study(**settings):
    """A config whose one study is called `mine`."""
    return {"run": ["mine"], "studies": {"mine": settings}}
