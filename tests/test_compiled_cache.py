import os
import shutil
import subprocess
import sys

from running import ROOT, call, copy_of_desip, edit

COUNT_LOADS = """
import numpy as np
from desip.selection.orderings import greedy
assert greedy.ordered_aggregation(np.array([[[2.0, 1.0]]]), np.zeros((1, 1))).tolist() == [[1, 0]]
print(sum(greedy._grow.stats.cache_hits.values()))
"""


def test_simultaneous_jobs_share_a_cache_outside_a_read_only_install(tmp_path):
    install = tmp_path / "install"
    skipped = shutil.ignore_patterns("__pycache__", "bundle")
    shutil.copytree(ROOT / "src/desip", install / "desip", ignore=skipped)
    # A file in the cache folder's place stops root too, which permissions would not.
    (install / "desip/selection/orderings/__pycache__").touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    environment = os.environ | home | {"PYTHONPATH": str(install)}

    def start():
        words = [sys.executable, "-c", COUNT_LOADS]
        return subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True)

    first = [job.communicate()[0].strip() for job in [start() for _ in range(3)]]
    assert "0" in first and set(first) <= {"0", "1"}
    assert start().communicate()[0].strip() == "1"


def test_a_kernel_is_compiled_anew_when_a_file_that_it_calls_changes(tmp_path):
    package, environment = copy_of_desip(tmp_path)
    code = "from desip.pools.levenberg import training; print(training._descend.__qualname__)"
    before = call([sys.executable, "-c", code], tmp_path, env=environment)
    edit(package / "pools/levenberg/cholesky.py", "import numpy", "import math\nimport numpy")
    assert call([sys.executable, "-c", code], tmp_path, env=environment) != before
