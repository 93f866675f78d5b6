"""Numbers as people write them: either decimal mark, grouped digits, currencies and units."""

import re
from functools import cached_property

import pandas as pd

from desip.data.columns import EXACT_BELOW
from desip.data.reading.cells import Cells, first_rows
from desip.data.reading.style import Style

_CURRENCY = "[A-Z]{0,2}[$¢-¥֏฿₠-⃀]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\\.?"
_LETTERS = "[A-Za-z°À-ɏͰ-ӿ一-鿿]"
_UNIT = rf"(?:(?:sq|cu|fl|square|cubic)\.? )?{_LETTERS}{{1,8}}[23.]?(?:/{_LETTERS}{{1,4}}[23]?)?"
_DIGITS = "[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?"
_GLANCE = 100  # So many texts mostly show that the decimal mark is no comma.
_PARTS = rf"^([-+]?) ?({_CURRENCY})? ?({_DIGITS}) ?(%|{_CURRENCY}|{_UNIT})?$"


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    # Indian numbers have groups of two before the last.
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return rf"[-+]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def _against_commas(text: pd.Series) -> list[int]:
    """The row of one of the first texts that a decimal comma does not fit, if there is any."""
    fits = re.compile(_pattern(",")).fullmatch
    return next(([row] for row, cell in text[:_GLANCE].items() if not fits(cell)), [])


def _fits(text: pd.Series) -> dict[str, pd.Series]:
    if (point := text.str.fullmatch(_pattern("."))).all() and _against_commas(text):
        return {".": point}  # The usual case, which needs no second pass.
    return {".": point, ",": text.str.fullmatch(_pattern(","))}


def _digits_and_units(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    text = text.str.normalize("NFKC").str.removeprefix("'")
    text = text.str.replace('^="(.*)"$', r"\1", regex=True)  # Exports guard cells from Excel so.
    text = text.str.replace("^([0-9][0-9., ]*)-$", r"-\1", regex=True)
    text = text.str.replace("([0-9])[ '\u2019]([0-9]{3})", r"\1\2", regex=True)
    text = text.str.replace("([0-9])[ '\u2019]([0-9]{3})", r"\1\2", regex=True)  # Every other gap.
    text = text.str.replace("^[\u2212\u2013]", "-", regex=True)
    text = text.str.replace(rf"^({_CURRENCY})? ?\((.*)\)$", r"-\1\2", regex=True)
    text = text.where(text.str.fullmatch(_PARTS), "")
    return text.str.replace(_PARTS, r"\1\3", regex=True), text.str.replace(
        _PARTS, r"\2\4", regex=True
    )


class Numerals:
    """A column's texts, taken as numbers."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.digits = cells, cells.text
        self.units, self.fits = cells.text[:0], _fits(cells.text)
        if (dressed := ~self.valid).any():
            digits, units = _digits_and_units(cells.text[dressed])
            self.digits = pd.concat([cells.text[~dressed], digits]).reindex(cells.text.index)
            self.units = units[units != ""].str.replace(r"([a-z]{3})s$", r"\1", regex=True)
            self.fits = _fits(self.digits)
        # The decimal marks under which every text is a number.
        self.marks = [mark for mark, fits in self.fits.items() if fits.all()]

    @property
    def valid(self) -> pd.Series:
        return self.fits["."] | self.fits.get(",", False)

    @property
    def shown_mark(self) -> str | None:
        return self.marks[0] if len(self.marks) == 1 else None

    @property
    def unit(self) -> str:
        return str(self.units.mode()[0]) if len(self.units) else ""

    @cached_property
    def lettered(self) -> pd.Series:
        """The units that are neither a currency nor a percentage."""
        signs = [unit for unit in self.units.unique() if re.fullmatch(f"%|{_CURRENCY}", unit)]
        return self.units[~self.units.isin(signs)]

    @property
    def telling(self) -> list[int]:
        """A few rows that show all that bears on how the others are read."""
        digits, units = self.digits, self.units.drop_duplicates().index[:2]
        signs = [~fits for fits in self.fits.values()]
        if len(self.marks) > 1:
            pointed = digits.str.contains(".", regex=False)
            signs += [pointed, digits.str.contains(","), ~pointed & (digits.str.len() > 1)]
        return [*first_rows(*signs), *_against_commas(digits), *units]

    def are_codes(self) -> bool:
        """Whether they are codes that would not survive as numbers, such as 007."""
        if len(self.marks) < 2:
            return False
        if not (text := self.cells.text.str.strip('="')).str.isdigit().all():
            # Programs write an exponent with a sign or after a point, so 2E5 is a code.
            return bool(text.str.fullmatch("[0-9]+E[0-9]+").mean() > 0.5)
        long = self.digits[self.digits.str.len() >= len(str(EXACT_BELOW))]
        return bool(text.str.match("0.").any() or long.map(float).nunique() < len(long))

    def point_is_plausible(self) -> bool:
        """False if 1.200 stands beside 950 or a currency, and for 1,200."""
        pointed = self.digits.str.contains(".", regex=False)
        if self.digits.str.contains(",").any():
            return False
        money = re.fullmatch(_CURRENCY, self.unit)
        return not pointed.any() or not (money or (self.digits[~pointed].str.len() > 1).any())

    def _check_units(self, trained: Style | None) -> None:
        """A currency may come and go, and new rows may omit a unit that does not scale them."""
        unit = (trained and trained.unit) or self.unit
        if self.units.empty and unit != "%":
            return
        other = (self.units != unit).reindex(self.digits.index, fill_value=False)
        if unit == "%" or (trained is None and len(self.lettered)):
            bare = self.digits.drop(self.units.index)  # As in 950 beside 12k.
            # The oldest models kept neither a span nor whether they had percentages.
            if trained is None or trained.span:
                other[bare.index[bare.str.contains("[1-9]")]] = True
        if trained and not trained.unit:
            other[self.lettered.index] = True
            if trained.span and unit == "%":
                other = (self.units == "%").reindex(other.index, fill_value=False)
        if not other.any():
            return
        if trained:
            had = f"'{trained.unit}'" if trained.unit else "no unit"
            raise self.cells.refuse(
                other, f"whose unit is not that of training, which had {had}. Write it that way."
            )
        raise self.cells.refuse(
            other,
            "whose unit is not that of the rest. Write all in one unit, "
            "or train with the column under `nominal` or `drop`.",
        )

    def read(self, mark: str | None, trained: Style | None) -> pd.Series:
        """`mark` is for texts that fit both marks."""
        self.cells.require(max(self.fits.values(), key=lambda fits: fits.sum()), "number")
        self._check_units(trained)
        mark = self.shown_mark or mark
        if mark is None and (doubtful := self.digits.str.contains("[.,]")).any():
            raise self.cells.refuse(
                doubtful, "which has two readings. Set `decimal` to '.' or ','."
            )
        digits = self.digits.str.replace("." if mark == "," else ",", "")
        digits = digits.str.replace(",", ".") if mark == "," else digits
        numbers = digits.astype("float64[pyarrow]").astype(float)
        if self.units.empty:
            return numbers
        return numbers.mask(numbers.index.isin(self.units.index[self.units == "%"]), numbers / 100)
