"""Dates, times of day and durations that are written as text."""

import re

import numpy as np
import pandas as pd

from desip.data.reading.cells import Cells, first_rows

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_TIME = r"(?:,?[t ]+\d{1,2}:\d\d.*)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NUMERIC = (
    rf"(?P<first>\d{{1,2}})(?P<mark>[-/.]) ?(?P<second>\d{{1,2}})[-/.] ?{_YEAR}(?P<time>{_TIME})"
)
_NAMED = (
    rf"(?P<front>(?:[a-z]{{3,9}},? )?(?:{_DAY}[-/. ]*{_MONTH}|{_MONTH}[-/ ]+{_DAY}[-/, ]))"
    rf"[-/, ]*{_YEAR}(?P<time>{_TIME})"
)
_YEAR_MONTH = r"\d{4}-\d\d"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}|{_YEAR_MONTH}"
_USUAL = re.sub(r"\?P<\w+>", "?:", rf"{_NUMERIC}|{_NAMED}|{_YEAR_FIRST}|{_MONTH}[- ]\d{{4}}")
_MONTH_YEAR = r"(0?[1-9]|1[0-2])[-/.]((?:19|20)\d\d)"
# Other spellings, and how each becomes a usual one.
_RESPELT = {
    _MONTH_YEAR: r"\2-\1-1",
    rf"({_MONTH})-(\d\d)": r"1 \1 \2",  # Excel's Oct-15.
    r"(\d{4})年(\d\d?)月(\d\d?)日( \d\d?:.*)?": r"\1-\2-\3\4",
    rf"(\d\d{_MONTH}\d{{2,4}}):(\d\d:.*)": r"\1 \2",  # SAS.
    rf"(\d\d-{_MONTH}-\d{{2,4}} \d\d)\.(\d\d)\.(\d\d.*)": r"\1:\2:\3",  # Oracle.
}
DATE = "|".join([_USUAL, *_RESPELT])
DURATION = (
    r"(?:(-?\d{1,5}) days?,? \+?)?(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?"
)
DATE_MARKS = "-/."
LATEST_SHORT_YEAR = 2040  # Leaves room for due dates, and takes 45 for a year of birth.


def are_seasons(text: pd.Series) -> bool:
    """Whether they are like 2012-13, and not a year and its month."""
    if text.empty or not text.str.fullmatch(_YEAR_MONTH).all():
        return False
    start, end = text.str[:4].astype(int), text.str[5:].astype(int)
    return bool((end > 12).mean() > 0.1 or ((start + 1) % 100 == end).all())


def are_months(text: pd.Series) -> bool:
    """Whether they are all like 10.2015, which decimals are not by chance."""
    return len(text) > 2 and all(re.fullmatch(_MONTH_YEAR, cell) for cell in text)


def _respelt(text: pd.Series) -> pd.Series:
    other = text[~text.str.fullmatch(_USUAL, case=False)]
    for pattern, usual in _RESPELT.items():
        other = other.str.replace(f"^{pattern}$", usual, flags=re.I, regex=True)
    return pd.concat([text.drop(other.index), other]).reindex(text.index)


def middle_year(years: pd.Series) -> int:
    """The middle of the shortest span that holds these years, of which two digits are known."""
    short = np.unique(years % 100)
    gaps = np.diff(short, append=short[0] + 100)
    latest = LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - short[gaps.argmax()]) % 100
    return int(latest - (100 - gaps.max()) // 2)


def nearest_years(years: pd.Series, middle: int) -> pd.Series:
    return middle + (years - middle + 50) % 100 - 50


class Dates:
    """A column's texts, taken as dates."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.text = cells, _respelt(cells.text)
        cells.require(self.text.str.fullmatch(_USUAL, case=False), "date")
        self.numeric, self.named = self._parts(_NUMERIC), self._parts(_NAMED)
        self.years = pd.concat([self.numeric["year"], self.named["year"]]).astype(int)
        self.first, self.second = (self.numeric[part].astype(int) for part in ("first", "second"))
        late = (self.first > 12).sum(), (self.second > 12).sum()
        self.shown_day_first = bool(late[0] >= late[1]) if any(late) else None

    def _parts(self, pattern: str) -> pd.DataFrame:
        text = self.text
        return text[text.str.fullmatch(pattern, case=False)].str.extract(f"^{pattern}$", flags=re.I)

    @property
    def telling(self) -> list[int]:
        """A few rows that show all that bears on how the others are read."""
        return [*first_rows(self.first > 12, self.second > 12), *self.years.drop_duplicates().index]

    @property
    def middle(self) -> int | None:
        """The year that those of two digits are nearest to, if there are any."""
        return middle_year(self.years) if (self.years < 100).any() else None

    def check_year_is_last(self) -> None:
        """In 20-03-01, 20-03-02 and so on, it is the day that is last."""
        last = self.numeric["year"].astype(int)
        if len(last) and last.between(1, 31).all() and last.nunique() > self.first.nunique():
            raise self.cells.refuse(
                last > 0,
                "where the year may come first. "
                "Write it in full, or if it is last set `day_first`.",
            )

    def read(self, day_first: dict[str, bool], middle: int | None) -> pd.Series:
        """`day_first` goes by the mark between day and month."""
        order = self.numeric["mark"].map(day_first)
        if (unclear := order.isna() & (self.first != self.second)).any():
            raise self.cells.refuse(
                unclear,
                "where day and month are unclear. Set `day_first` (--day-first or --month-first).",
            )
        swapped = order.astype(bool)
        day, month = self.first.where(swapped, self.second), self.second.where(swapped, self.first)
        self.cells.require(month.between(1, 12), "date")

        years = self.years
        if middle:
            years = years.mask(years < 100, nearest_years(years, middle))
        year, month, day = (
            part.astype("str").str.zfill(width)
            for part, width in ((years, 4), (month, 2), (day, 2))
        )
        numeric = year[month.index] + "-" + month + "-" + day + self.numeric["time"]
        named = self.named["front"] + " " + year[self.named.index] + self.named["time"]
        text = pd.concat([numeric, named, self.text.drop(years.index)]).sort_index()
        dates = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
        self.cells.require(dates.notna(), "date")
        return dates.dt.tz_localize(None).dt.as_unit("us")


class Durations:
    """A column's texts, taken as durations. A time of day is the time since midnight."""

    def __init__(self, cells: Cells) -> None:
        cells.require(cells.text.str.fullmatch(DURATION, case=False), "time")
        self.cells, parts = cells, cells.text.str.lower().str.extract(f"^{DURATION}$")
        self.days, hours, self.minutes, self.seconds = (parts[at].astype(float) for at in range(4))
        self.hours = hours.where(parts[4].isna(), hours % 12 + 12 * (parts[4] == "p"))
        self.unclear = self.seconds.isna() & (hours > 24)

    @property
    def telling(self) -> list[int]:
        """A few rows that show all that bears on how the others are read."""
        return first_rows(self.seconds.notna(), self.unclear)

    def read(self) -> pd.Series:
        if self.seconds.notna().any() and self.unclear.any():
            raise self.cells.refuse(
                self.unclear, "which may be hours or minutes. Write it as h:mm:ss."
            )
        minutes = (self.days.fillna(0) * 24 + self.hours) * 60 + self.minutes
        return ((minutes * 60 + self.seconds.fillna(0)) * 1e6).round().astype("timedelta64[us]")
