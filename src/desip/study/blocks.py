"""Cut a study's repeats into the blocks that jobs take."""

from collections.abc import Sequence
from pathlib import Path

from desip.study.config import Study
from desip.study.job import Job
from desip.study.sources import Source

ROWS_PER_BLOCK, MAX_BLOCK = 400_000, 250


def blocks_of(study: Study, source: Source, scores: Sequence[Job], at_least: int) -> list[str]:
    """Ranges of repeats. Those with work done are kept, so that more repeats cost only the new."""
    most = min(MAX_BLOCK, -(-study.splits // at_least))
    size = study.block_size or max(1, min(most, ROWS_PER_BLOCK // source.n_rows))
    folder = Path(scores[0].needs["training"][0].at("0-0").file()).parents[1]

    def work_done(block: str) -> int:
        seen = set[str]()
        jobs = [job for last in scores for job in last.at(block).upstream(seen) if job.needs]
        return sum(Path(job.file()).exists() for job in jobs)

    begun: dict[int, list[int]] = {}
    for path in folder.glob("[0-9]*-*[0-9]"):
        first, last = map(int, path.name.split("-"))
        begun.setdefault(first, []).extend([last] * (last <= study.splits))
    blocks, start = [], 0
    while start < study.splits:
        stops = begun.get(start) or [min(start + size, study.splits)]
        stop = max(stops, key=lambda stop: (len(stops) > 1 and work_done(f"{start}-{stop}"), stop))
        blocks.append(f"{start}-{stop}")
        start = stop
    return blocks
