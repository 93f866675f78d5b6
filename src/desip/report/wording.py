"""Numbers and results in words."""

import re

import numpy as np

from desip.report import statistics
from desip.report.results import BASELINE, Comparison, in_words

TOO_FEW = "it takes more repeats on different test rows"


def figure(value: float, digits: int = 3) -> str:
    if np.isnan(value):
        return ""
    return (
        f"{value:.0f}"
        if 10 ** (digits - 1) <= abs(value) < 1e5
        else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:#.{digits}g}")
    )


def member_count(mean: float) -> str:
    return f"{mean:.1f}".removesuffix(".0")


def with_spread(mean: float, std: float) -> str:
    std = 0 if std < 1e-12 * abs(mean) else std  # Rounding leaves a constant a spread.
    return figure(mean) if np.isnan(std) else f"{figure(mean)} ± {figure(std, 2)}"


def amount(gain: float, own_unit: bool) -> str:
    """A tenth suits percent and points, but a score's own unit may have any size."""
    return figure(gain) if own_unit else f"{gain:.1f}"


def signed(value: float, own_unit: bool = False) -> str:
    if own_unit:
        return "+" * bool(value >= 0) + figure(value + 0)
    return "" if np.isnan(value) else f"{round(value, 1) + 0:+.1f}"


def probability(p: float) -> str:
    return "" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def tally(record: tuple[int, int, int]) -> str:
    return "/".join(map(str, record))


def interval(low: float, high: float, own_unit: bool = False) -> str:
    ends = (figure(end, 2) if abs(end) >= 1000 else amount(end, own_unit) for end in (low, high))
    return "" if np.isnan(low) else f" (95% interval {' to '.join(ends)})"


def answer(comparison: Comparison) -> str:
    """Which method gains most over the reference, and how sure that is."""
    reference = in_words(comparison.reference)
    if not comparison.rivals:
        return f"Only {reference} ran, so there is nothing to compare."
    overall, count = comparison.overall.drop(comparison.reference), len(comparison.datasets)
    best, found = overall.index[0], overall.iloc[0]
    scale = comparison.scale
    what = f"{'lowers' if scale.is_loss else 'raises'} test {scale.title}"
    where = f"on {comparison.datasets[0]}" if count == 1 else f"over {count} data sets"
    most = comparison.summary["members"].max()
    members = f"{member_count(found['size'])} of {most} members"
    bounds = interval(found.low, found.high, scale.own_unit)
    size = amount(abs(found.gain), scale.own_unit) + scale.unit
    gain = f"{what} by {size}{bounds} {where}, and uses {members}"

    if found.gain <= 0:
        behind = f"{size} behind it {where}, with {members}"
        sentences = [f"Nothing beats {reference}. The closest is {best}, {behind}."]
    elif found.low > 0:
        subject = (
            "The full pool" if comparison.reference == BASELINE else f"The reference, {reference},"
        )
        sentences = [f"{subject} is clearly beaten by {best}: it {gain}."]
    elif len(clear := overall.index[overall["low"] > 0]):
        smaller = f"That lead is not clear, but {clear[0]} clearly beats {reference}."
        sentences = [f"The best method is {best}: it {gain}.", smaller]
    elif bounds:
        sentences = [f"Nothing clearly beats {reference}. The best method is {best}: it {gain}."]
    else:
        why = f"There is no interval: {TOO_FEW}."
        sentences = [f"The best method is {best}. Against {reference} it {gain}.", why]
    if count > 1:
        wins, draws, losses = comparison.record(best, comparison.reference)
        carries = found.p < statistics.LEVEL and wins > losses
        sentences.append(
            f"It wins on {wins}, draws on {draws} and loses on {losses}, which "
            f"{'suggests' if carries else 'is not enough to show'} that it would gain on other "
            f"data (Wilcoxon with Holm's correction, {p_is(found.p)})."
        )
    return " ".join(sentences)
