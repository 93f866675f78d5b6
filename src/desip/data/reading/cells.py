"""One column's cells: those that the file typed, those that are text, and those without a value."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.data.columns import as_text, folded, kind_of_type

MISSING = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat", "\\n"}
# Among amounts these mean "no value" too. Among words they can be levels.
NO_AMOUNT = (
    r"[-–—.]+|none|nil|missing|unknown|n\.?[ad]\.?|[-+]?inf(inity)?|#[a-z][\w/]*[!?]|#n/?[bdv]"  # noqa: RUF001
)


def _is_word(level: str) -> bool:
    """In a short code the case can carry meaning, as in the genotypes Aa and AA."""
    return len(level) > 2 or level.lower() == "no"


def first_rows(*marked: pd.Series) -> list[int]:
    """The first row that each series marks, if any."""
    return [one.idxmax() for one in marked if one.any()]


class Cells:
    """Every series is indexed by rows of the file. A text stands at its first row alone."""

    def __init__(self, column: pd.Series, missing: Collection[str]) -> None:
        self.column, self.declared = column, column.dtype == "category"
        self.missing = {"", *(one.lower() for one in missing)}
        filled = column.dropna()
        if self.declared or isinstance(column.dtype, pd.StringDtype):
            text, self.typed = as_text(filled), filled[:0].astype(object)
        else:
            filled = filled.astype(object)
            is_text = np.array([isinstance(cell, str) for cell in filled], bool)
            text, self.typed = filled[is_text].astype("str"), filled[~is_text]
        types = self.typed.map(type)
        self.typed_kinds = types.map({one: kind_of_type(one) for one in set(types)})

        codes = pd.factorize(text)[0]
        distinct = text.iloc[np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))]
        self._rows, self._codes = text.index, codes
        self.counts = pd.Series(np.bincount(codes), distinct.index)
        distinct = distinct.str.strip()
        if len(words := distinct[~distinct.str.slice(-1).str.isdigit().to_numpy(bool)]):
            blank = words.str.lower().isin(MISSING) | words.str.fullmatch(NO_AMOUNT, case=False)
            distinct = distinct.drop(words.index[blank])
        # The texts that must be read if the column holds amounts.
        self.text = distinct[~distinct.str.lower().isin(self.missing)] if missing else distinct

    def refuse(self, where: pd.Series, problem: str) -> InputError:
        row = where.idxmax()
        return InputError(
            f"Row {row} of column '{self.column.name}' holds '{self.column[row]}', {problem}"
        )

    def require(self, fits: pd.Series, kind: str) -> None:
        if not fits.all():
            raise self.refuse(
                ~fits,
                f"which is not a {kind} like the rest. Correct it or list it under `missing`, "
                "or train with the column under `nominal` or `drop`.",
            )

    def spread(self, parsed: pd.Series, typed: pd.Series) -> pd.Series:
        """The whole column, from the values of `text` and those of `typed`."""
        whole = pd.Series(parsed.reindex(self.counts.index).array.take(self._codes), self._rows)
        return (pd.concat([whole, typed]) if len(typed) else whole).reindex(self.column.index)

    def written(self) -> pd.Series:
        """Every cell as text, unless it is empty or listed under `missing`."""
        text = as_text(self.column)
        text = text if self.declared else text.str.strip()
        return text.mask(text.str.lower().isin(self.missing))

    def levels(self, known: Collection[str] | None = None) -> pd.Series:
        """As written. NA is a level if it is `known`, or else if it is one code among others."""
        text = self.written()
        if self.declared:
            return text
        if known is None:
            codes = self.text.str.fullmatch("[A-Z][A-Za-z]") & (self.text.str.lower() != "no")
            known = ["NA", "Na"] if codes.sum() > len(codes) / 2 else []
        return text.mask(text.str.lower().isin(MISSING) & ~text.isin(known))

    def merged_levels(self) -> pd.Series:
        """A word in another letter case takes its commonest spelling."""
        text = self.levels()
        if self.declared:
            return text
        commonest: dict[str, str] = {}
        spelling = {
            level: commonest.setdefault(folded(level) if _is_word(level) else level, level)
            for level in text.value_counts().index
        }
        return text if len(commonest) == len(spelling) else text.map(spelling)
