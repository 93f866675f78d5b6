"""Jobs share processes, but nothing that a user's code or a failure leaves behind."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from desip.core.files import file_digest
from desip.study.running.workers import _ONE_THREAD, workers
from running import call
from samples import houses

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="there are no workers elsewhere")

PROBE = """
import json, os, signal, sys
import numpy as np

calls = []

def run(do: str):
    calls.append(do)
    print("to", end=" ")
    print("the submitter", file=sys.stderr)
    if do == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    warm = "desip.study.stages.prepare" in sys.modules
    with open("seen.json", "w") as file:
        json.dump({"calls": calls, "warm": warm, "draw": np.random.rand()}, file)
"""
SPAWNING = """
import pathlib, subprocess, joblib

def order(outputs, targets):
    pathlib.Path("sleeper").write_text(str(subprocess.Popen(["sleep", "100"]).pid))
    return joblib.Parallel(2)(map(joblib.delayed(int), range(32)))
"""


@pytest.fixture
def submit(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    with workers(1, tmp_path, os.environ) as address:

        def submit(*words, check=True, **environment):
            command = [sys.executable, "-m", "desip.study.running.submit", *words, "--log=job.log"]
            return call(command, tmp_path, check, address | environment)

        yield submit


def probed(submit, folder, do="look", **environment):
    submit("probe", f"--do={do}", **environment)
    return json.loads((folder / "seen.json").read_text())


def prepare(submit, folder, succeeds=True):
    """A quick job of desip's own."""
    houses().to_csv(folder / "houses.csv", index=False)
    words = ["--dataset=houses", "--path=houses.csv", "--builtin=", "--table=a", "--reading=b"]
    words += [f"--sha256={file_digest(folder / 'houses.csv')}"]
    words += [f"--recipe=target: {'price' if succeeds else 'none'}"]
    submit("desip.study.stages.prepare", *words, check=succeeds)


@pytest.mark.parametrize("succeeds", [True, False])
def test_a_worker_goes_on_only_after_a_job_that_succeeds(submit, tmp_path, succeeds):
    prepare(submit, tmp_path, succeeds)
    assert probed(submit, tmp_path)["warm"] == succeeds


def test_a_users_code_starts_afresh_in_every_job(submit, tmp_path):
    first, second = probed(submit, tmp_path, "naïve\n'text'"), probed(submit, tmp_path, "")
    assert (first["calls"], second["calls"]) == (["naïve\n'text'"], [""])
    assert first["draw"] != second["draw"]


def test_a_job_writes_to_whoever_submits_it(submit):
    assert sorted(submit("probe", "--do=look").split()) == ["submitter", "the", "to"]


def test_a_killed_worker_fails_its_job_and_is_replaced(submit, tmp_path):
    assert "out of memory" in submit("probe", "--do=die", check=False)
    prepare(submit, tmp_path)
    assert probed(submit, tmp_path)["warm"]


@pytest.mark.parametrize("environment", [{"OMP_NUM_THREADS": "2"}, {"DESIP_WORKERS": "elsewhere"}])
def test_a_job_can_run_by_itself(submit, tmp_path, environment):
    prepare(submit, tmp_path)
    assert not probed(submit, tmp_path, **environment)["warm"]


def test_a_run_does_not_wait_for_processes_that_a_job_left(tmp_path):
    houses().to_csv(tmp_path / "houses.csv", index=False)
    (tmp_path / "spawning.py").write_text(SPAWNING)
    (tmp_path / "my.yaml").write_text("methods: {own: {ordering: 'spawning:order', size: 2}}")
    words = ["run", "houses.csv", "--target=price", "--repeats=1", "--pool=trees", "--method=own"]
    desip = [Path(sys.executable).with_name("desip"), *words, "--configfile=my.yaml"]
    with (tmp_path / "said").open("w") as said:
        subprocess.run(desip, cwd=tmp_path, stdout=said, stderr=said, timeout=90, check=True)
    os.kill(int((tmp_path / "sleeper").read_text()), 9)
    assert "Warning" not in (tmp_path / "said").read_text()  # Of joblib's processes, left behind.


def test_preloading_starts_no_thread_that_a_fork_would_lose(tmp_path):
    code = "import os; from desip.study.running import serve; serve._preload(); "
    code += "print(len(os.listdir('/proc/self/task')))"
    assert call([sys.executable, "-c", code], tmp_path, env=_ONE_THREAD).strip() == "1"


def test_workers_end_with_a_run_that_is_killed(tmp_path):
    code = """
import os, pathlib, subprocess, sys
from desip.core.files import file_digest
from desip.study.running.workers import workers
with workers(2, pathlib.Path(), os.environ) as address:
    job = [sys.executable, "-m", "desip.study.running.submit", "probe", "--do=look", "--log=log"]
    subprocess.run(job, env=os.environ | address, check=True)
    os.kill(os.getpid(), 9)
"""
    (tmp_path / "probe.py").write_text(PROBE)
    # A worker that lived on would hold the pipe open.
    options = {"capture_output": True, "timeout": 60, "env": os.environ | {"TMPDIR": "."}}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, **options)
    assert done.returncode == -9 and (tmp_path / "seen.json").exists()
