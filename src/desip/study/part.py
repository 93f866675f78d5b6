"""One data set and pool of a study, as planned."""

from dataclasses import dataclass

from desip.pools.pool import Pool
from desip.selection.method import Method
from desip.study.job import Job
from desip.study.sources import Source


@dataclass(frozen=True)
class Part:
    dataset: str
    pool: str
    source: Source
    members: Pool
    methods: dict[str, Method]
    table: Job
    scores: list[Job]  # Two, if some methods hold rows out of the pool and others do not.
