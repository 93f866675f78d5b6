"""What to ship for a user's own table: one answer across all pools and methods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from desip.core.targets import event_of
from desip.report import statistics
from desip.report.leads import ROUNDING, Gain, Scale
from desip.report.results import Results, in_words
from desip.report.wording import TOO_FEW, amount, figure, interval
from desip.selection.oracle import BOUND

NO_SKILL = "no skill"
_ENOUGH_REPEATS = 10  # Beyond these, more of them narrow an interval only a little.
_RARE = 0.2  # From a share like this down, naming the commonest class is hard to beat on accuracy.
_FOR_RARE_CLASSES = ("balanced_accuracy", "average_precision", "roc_auc")


@dataclass
class Verdict:
    results: Results
    dataset: str

    @cached_property
    def _source(self) -> dict:
        return self.results.about["sources"][self.dataset]

    @cached_property
    def _metric(self) -> str:
        return self.results.metric(self.dataset)

    @cached_property
    def _scale(self) -> Scale:
        return self.results.scale(self._metric)

    def _own(self, name: str) -> pd.DataFrame:
        return self.results.of_dataset(name, self.dataset)

    def _best_first(self, scores: pd.DataFrame) -> pd.DataFrame:
        merit = self._scale.merit(scores.mean()).dropna()
        return scores[merit.sort_values(ascending=False, kind="stable").index]

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        """Repeats x (pool, method)."""
        scored = self._own("summary").dropna(subset="mean")[["pool", "method"]]
        scores = self._own("scores").merge(scored)
        scores = scores.pivot(index="repeat", columns=["pool", "method"], values="score")
        return self._best_first(scores)

    @cached_property
    def _baselines(self) -> pd.DataFrame:
        """Repeats x baselines, which are the same beside every pool."""
        rows = self._own("baselines").drop_duplicates(["repeat", "baseline"])
        rows = rows[rows["baseline"] != BOUND]
        return rows.pivot(index="repeat", columns="baseline", values="score")

    def _lead(self, ours: pd.Series, theirs: pd.Series) -> statistics.Estimate:
        return self.results.repeats[self.dataset].lead(ours, theirs, self._scale)

    def _gain(self, ours: pd.Series, theirs: pd.Series, level: float | None = None) -> Gain:
        """The winner was picked by these scores, so the interval holds for all candidates."""
        level = level or statistics.LEVEL / self._candidates.shape[1]
        return self._scale.gain(self._lead(ours, theirs), level)

    def _skill(self, scores: pd.Series) -> Gain:
        return self._gain(scores, self._baselines[NO_SKILL])

    @cached_property
    def pick(self) -> tuple[str, str]:
        """The best pool and method of those that clearly beat no skill, or else of all."""
        keys = list(self._candidates)
        keys = [key for key in keys if self.results.may_recommend(key[1])] or keys
        return next((key for key in keys if self._skill(self._candidates[key]).clear), keys[0])

    @cached_property
    def _obstacle(self) -> str:
        """Why this study can recommend nothing, whatever its scores."""
        if not self.results.may_recommend(self.pick[1]):
            return "no method within the budget has a score"
        if self.results.caveat:
            return "this study's protocol is optimistic"
        if self._source["copies"] and not self.results.about["study"]["tie_copies"]:
            return "copies of a row lie on both sides of the splits"
        if np.isnan(self._lead(self._candidates[self.pick], self._baselines[NO_SKILL]).variance):
            return "it takes two or more repeats on different test rows to tell skill from luck"
        return ""

    @property
    def recommends(self) -> bool:
        return not self._obstacle and self._skill(self._candidates[self.pick]).clear

    @property
    def text(self) -> str:
        (pool, method), scores = self.pick, self._candidates[self.pick]
        of_log = " of log(1 + target)" * self._source["recipe"]["log_target"]
        event = self.results.event(self.dataset)
        of_event = "" if event is None else f" for '{event}'"
        found = (
            f"test {self._scale.title}{of_log}{of_event} is {figure(scores.mean())}, against "
            f"{figure(self._baselines[NO_SKILL].mean())} with no skill: "
            f"{self._in_words(self._skill(scores))}."
        )
        closest = f"The best is {method} on {pool}, whose {found}"
        if self._obstacle:
            lead = f"Nothing is recommended, because {self._obstacle}."
            sentences = [lead, closest, self._on_better_plain()]
        elif self.recommends:
            rivals = {self.results.reference: in_words(self.results.reference)}
            if self.results.member_names(self.dataset):
                among = " of those chosen for the budget" * self.results.budgeted
                rivals["single_best"] = f"the best single member{among}"
            sentences = [
                f"Use {method} on {pool}. Its {found}",
                *(self._on_rival(*rival) for rival in rivals.items()),
                self._on_better_plain() or self._on_plain(),
            ]
        else:
            lead = "No method clearly beats no skill, so none is recommended."
            too_few = len(scores) < _ENOUGH_REPEATS and self._skill(scores).mean > 0
            sentences = [
                lead,
                closest,
                "More repeats may tell." if too_few else "",
                self._on_better_plain(),
                self._on_skilled_plain(),
            ]
        sentences += [self._on_rare_classes(), self.results.on_unscored(self.dataset)]
        return " ".join(filter(None, sentences))

    def _in_words(self, gain: Gain) -> str:
        own_unit = self._scale.own_unit
        bounds = interval(gain.low, gain.high, own_unit) or f" (no interval: {TOO_FEW})"
        return f"a gain of {amount(gain.mean, own_unit)}{self._scale.unit}{bounds}"

    def _on_rival(self, rival: str, title: str) -> str:
        pool, method = self.pick
        if method == rival or (pool, rival) not in self._candidates:
            return ""
        level = self.results.level(self.dataset)  # As in the pool's own comparison.
        gain = self._gain(self._candidates[self.pick], self._candidates[pool, rival], level)
        how = "clearly beats" if gain.clear else "does not clearly beat"
        how = "is clearly worse than" if gain.clearly_negative else how
        return f"It {how} {title}, with {self._in_words(gain)}."

    @cached_property
    def _plain(self) -> pd.DataFrame:
        return self._best_first(self._baselines.drop(columns=NO_SKILL))

    def _on_better_plain(self) -> str:
        sentences = []
        for name, own in self._plain.items():
            if (gain := self._gain(own, self._candidates[self.pick])).mean > ROUNDING:
                score = figure(own.mean())
                sentences.append(
                    f"A {name} model is clearly better, at {score}."
                    if gain.clear and not self._obstacle
                    else f"A {name} model did better, at {score}, though its lead is not proven."
                )
        return " ".join(sentences)

    def _on_plain(self) -> str:
        """Where none did better."""
        gains = {
            name: self._gain(self._candidates[self.pick], own) for name, own in self._plain.items()
        }
        for name, gain in gains.items():
            score = figure(self._plain[name].mean())
            if gain.mean <= ROUNDING:
                return f"A {name} model is as good, at {score}."
            if not gain.clear:
                return f"A {name} model, at {score}, may be as good: the lead over it is not clear."
        beaten = (f"a {name} model ({figure(own.mean())})" for name, own in self._plain.items())
        return f"It clearly beats {' and '.join(beaten)}." if gains else ""

    def _on_skilled_plain(self) -> str:
        for name, own in self._plain.items():
            if self._skill(own).clear:
                return f"A {name} model does beat no skill, at {figure(own.mean())}."
        return ""

    def _on_rare_classes(self) -> str:
        shares = self._source["shares"]
        rare = shares and min(shares) < _RARE * 2 / len(shares)
        if not rare or (self.recommends and self._metric != "accuracy"):
            return ""
        label = self._source["labels"][np.argmin(shares)]
        unsuited = [self._metric]
        if len(shares) == 2 and event_of(self._source["labels"], shares) != np.argmin(shares):
            unsuited.append("average_precision")  # It would be about the other class.
        others = [f"--scoring {name}" for name in _FOR_RARE_CLASSES if name not in unsuited]
        return (
            f"The class '{label}' has only {100 * min(shares):.2g}% of the rows. "
            f"If finding it matters, try {' or '.join(others[:2])}."
        )


def verdicts_of(results: Results) -> list[Verdict]:
    """For each of the user's tables on which some method has a score."""
    scored = set(results.tables["summary"].dropna(subset="mean")["dataset"])
    own = (name for name, source in results.about["sources"].items() if source["own"])
    return [Verdict(results, dataset) for dataset in own if dataset in scored]
