import pytest

from desip.core.progress import between, listening, over, reach
from desip.study.running import tally


def test_loops_report_within_their_callers_share():
    heard = []
    with listening(heard.append), between(0.2, 1):
        for item in over("ab", [1, 3]):
            if item == "b":
                reach(1 / 3)
                break
    reach(0)
    assert heard == pytest.approx([0.4, 0.6, 1])


def test_jobs_count_by_their_effort_and_other_text_passes(monkeypatch, capfd):
    monkeypatch.setenv(tally.WANTED, "1")
    tally.announce("a short job", 1)
    tally.announce("a long job", 3)
    tally.reporter("a long job")(0.5)
    tally.reporter("a short job")(1)
    first, *rest = capfd.readouterr().err.split("\n")[:-1]
    heard = []
    with listening(heard.append):
        tally.follow(f"{line}\n" for line in ["A warning", f"unfinished{first}", *rest])
    assert heard == [0.375, 0.625] and capfd.readouterr().err == "A warning\nunfinished"
