"""Rows whose cells are the sums, the means or other statistics of the rest."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from desip.data.columns import as_text
from desip.data.reading.pieces import Pieces

_TOTAL = r"(?:grand |sub-?)?totals?|sum|summe|gesamt|totaa?le?"
_MEAN = r"mean|average|avg\.?"
SUMMARY = rf"(?:{_TOTAL}|{_MEAN}):?"
CLOSING = 3  # So many rows at the end may sum the table up.
_STATISTICS = {  # By label, pandas' name.
    r"max(?:imum)?": "max",
    r"min(?:imum)?": "min",
    r"count|n|anzahl": "count",
    r"median": "median",
    r"sd|std|st(?:d|andard)?\.? ?dev(?:iation)?": "std",
    r"var(?:iance)?": "var",
}
_STATISTIC = rf"(?:{'|'.join(_STATISTICS)})[.:]?"
_EDGE = 10  # So many rows at either end may hold statistics.
_LABEL_COLUMNS = 3
_AMOUNT = re.compile(r"[\W\d]+(?:e[-+]?\d+)?")
_WORD = r"[^\x00-@]{2}"  # Two characters in a row that are neither digits nor their marks.
_MAX_MISSES = 20  # With more labels that do not add up, "total" is just a word in the data.


def _labels(raw: pd.DataFrame, places: list[int], pattern: str) -> pd.Series:
    """Among each row's first words in these columns. Later ones are more likely remarks."""
    found, words = [pd.Series(index=raw.index[:0], dtype="str")], np.zeros(len(raw), int)
    for place in places:
        text = as_text(raw.iloc[np.flatnonzero(early := words < _LABEL_COLUMNS), place])
        found.append(text[text.str.fullmatch(pattern, case=False)])
        words[early] += text.str.contains(_WORD).to_numpy(bool)
        if (words >= _LABEL_COLUMNS).all():
            break
    return pd.concat(found)


def summary_labels(raw: Pieces, levels: Collection[str]) -> pd.Series:
    """By row, a word like "Total" or "North total" among its first words, unless it is a level."""
    edges = raw.rows([*raw.index[:_EDGE], *raw.index[-_EDGE:]])
    places = [  # Searching the later columns of amounts would only take time.
        place
        for place, (_, column) in enumerate(edges.items())
        if place < _LABEL_COLUMNS or not all(_AMOUNT.fullmatch(str(cell)) for cell in column)
    ]
    totals = raw.each(lambda piece: _labels(piece, places, rf"{SUMMARY}|.* total|total .*"))
    labels = pd.concat([totals, _labels(edges, places, _STATISTIC)]).sort_index(kind="stable")
    known = labels.str.casefold().isin({level.casefold() for level in levels})
    return labels[~labels.index.duplicated() & ~known]


def _agrees(row: np.ndarray, computed: np.ndarray) -> np.ndarray:
    """To as many decimals as each cell has."""
    decimals = np.array([len(np.format_float_positional(cell).partition(".")[2]) for cell in row])
    return np.abs(row - computed) <= np.maximum(0.5 * 10.0**-decimals, 1e-6 * np.abs(row))


def _statistic_rows(amounts: Pieces, labels: pd.Series) -> list[int]:
    """Rows such as "Max" that hold what they say. One cell alone may do so by chance."""
    claims = {
        row: statistic
        for pattern, statistic in _STATISTICS.items()
        for row in labels.index[labels.str.fullmatch(f"(?:{pattern})[.:]?", case=False)]
    }
    if not claims or len((rest := amounts.drop(labels.index)).index) <= CLOSING:
        return []
    wanted = sorted(set(claims.values()))
    computed = pd.DataFrame({name: rest.column(name).agg(wanted) for name in rest.columns}, wanted)
    agreeing = {}
    for row, statistic in claims.items():
        cells = amounts.row(row)
        count = _agrees(cells.to_numpy(float), computed.loc[statistic].to_numpy(float)).sum()
        if 2 * count >= cells.count() > 0:
            agreeing[row] = count
    return list(agreeing) if sum(agreeing.values()) > 1 else []


def _summed(row: np.ndarray, sums: np.ndarray, counts: np.ndarray, label: str | None) -> np.ndarray:
    """The cells that sum their column up. None do unless half the amounts agree."""
    is_sum = _agrees(row, sums) & (row != 0)
    is_mean = _agrees(row, sums / np.maximum(counts, 1)) & (counts > 1)
    is_mean &= label is None or bool(re.fullmatch(SUMMARY, label, re.I))  # Not for "Total SA".
    agreeing, filled = is_sum | is_mean, np.isfinite(row).sum()
    if label is not None and agreeing.sum() == filled:
        return agreeing
    enough = 2 * agreeing.sum() >= filled and (label is None or (is_sum & (counts > 1)).any())
    return is_sum & enough


def _telling(row: np.ndarray, above: np.ndarray) -> tuple[int, bool]:
    """How many of these sums chance does not explain, and whether one exceeds all its terms."""
    sizes = np.nan_to_num(np.abs(above))
    telling = ((sizes > 0).sum(axis=0) > 2) & (above != row).all(axis=0)
    return telling.sum(), (telling & (np.abs(row) > sizes.max(axis=0, initial=0))).any()


def _totals_below(
    table: pd.DataFrame, terms: pd.DataFrame, labels: pd.Series, blanks: pd.Series, unlabelled: bool
) -> pd.Index:
    """Rows that sum up those since the top or an earlier total.

    `terms` counts the amounts that each cell stands for, and `blanks` each row's empty keys.
    """
    amounts, rows, n_terms = table.to_numpy(), table.index, terms.loc[table.index].to_numpy()
    labels, depths = labels[labels.index.isin(rows)], blanks.reindex(rows).to_numpy()
    label_at = dict(zip(rows.get_indexer(labels.index).tolist(), labels, strict=True))
    closing = range(len(rows))[-CLOSING:]
    suspects = {*label_at, *([*closing, *np.flatnonzero(depths).tolist()] if unlabelled else ())}
    is_total, done, misses, evidence = np.zeros(len(rows), bool), 0, 0, 0
    running = np.zeros((2, amounts.shape[1]))  # Sums and counts of the rows that are no totals.
    starts: dict[int | str, tuple[int, np.ndarray]] = {"top": (0, running)}
    levels: set[str] = set()
    rolled_up = []  # SQL's ROLLUP marks a total only by an empty key.
    for at in sorted(suspects):
        row, label = amounts[at], label_at.get(at)
        given_up = (misses if label is None else len(levels)) > _MAX_MISSES
        if label in levels or (given_up and at not in closing):
            continue
        part, done = slice(done, at), at
        running = running + np.array([np.nansum(amounts[part], axis=0), n_terms[part].sum(axis=0)])
        for start, before in sorted(starts.values(), key=lambda one: one[0]):
            sums, counts = running - before
            if not (summed := _summed(row, sums, counts, label)).any():
                continue
            count, exceeds = _telling(row[summed], amounts[start:at, summed][~is_total[start:at]])
            sure = label is not None or (at in closing and (count > 1 or exceeds))
            if sure or depths[at]:
                rolled_up += [at] * (not sure)
                evidence += count * (label is None)
                is_total[at], done, misses = True, at + 1, 0
                starts[depths[at]] = at + 1, running
                break
        else:
            misses += 1
            if label is not None:  # It may be the total of the rows below.
                levels.add(label)
                starts["label"] = at + 1, running + np.array([np.nan_to_num(row), np.isfinite(row)])
    is_total[rolled_up] = evidence > 1
    return rows[is_total].difference(labels.index[labels.isin(levels)])


def _runs(amounts: Pieces, labels: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sums and the counts of each run of rows between labels, as if it were one row."""
    others = amounts.drop(labels.index).index
    alone = [*labels.index, *others[:CLOSING], *others[-CLOSING:]]  # So the ends keep their places.
    sums, counts = [], []
    for piece in amounts:
        apart = piece.index.isin(alone)
        starts = apart | np.r_[True, apart[:-1]]
        runs = piece.groupby(piece.index[starts][starts.cumsum() - 1])
        sums.append(runs.sum(min_count=1))
        counts.append(runs.count())
    return pd.concat(sums), pd.concat(counts)


def total_rows(typed: Pieces, labels: pd.Series, unlabelled: bool) -> pd.Index:
    """A label marks totals only if every row that bears it adds up. Others need more evidence."""
    if labels.empty and not unlabelled:
        return labels.index
    amounts = typed.map(lambda piece: piece.select_dtypes(float))
    blanks = typed.each(lambda piece: piece.iloc[:, :_LABEL_COLUMNS].isna().sum(axis=1))
    # A word that recurs, such as "average" or "n", may be a level, whose rows are data.
    readings = (
        _statistic_rows(amounts, one) for one in (labels, labels.drop_duplicates(keep=False))
    )
    amounts = amounts.drop(totals := pd.Index(max(readings, key=len), int))
    labels = labels[~labels.str.fullmatch(_STATISTIC, case=False)]
    if unlabelled:
        terms = (rest := amounts.whole()).notna()
    else:
        rest, terms = _runs(amounts, labels)
    for _ in range(2):  # Subtotals and their grand total may stand on different sides.
        sides = (
            _totals_below(one, terms, labels, blanks, unlabelled) for one in (rest, rest[::-1])
        )
        if (found := max(sides, key=len)).empty:
            break
        rest, totals = rest.drop(index=found), totals.append(found)
    return totals.sort_values()
