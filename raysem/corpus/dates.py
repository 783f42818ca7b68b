"""Periods as users name them, and which of them a date or a group's name falls in."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from raysem.errors import InputError

Day = tuple[int, int, int]

MAX_PERIODS = 24

NO_DATE = {
    "na",
    "n/a",
    "#n/a",
    "nan",
    "nat",
    "null",
    "none",
    "unknown",
    "undated",
    "n.d.",
    "nd",
    "s.d.",
    "o.j.",
    "?",
    "-",
    "—",
}
"""How tables say that a date is missing."""
_TIMES = [
    "ancient|antique|classical",
    "medieval|mediaeval",
    "oldest|earliest|first",
    "old|older|before|pre|past|then|historical|early|earlier",
    "mid|middle|during|second",
    "new|newer|after|post|present|now|modern|late|later|recent",
    "newest|latest|last|contemporary",
]
_UNIX_TIME = re.compile(r"([1-9]\d{8,9})(\d{3})?(\.\d+)?")
_END = r"(-?\d{1,4})(?:(s)|-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?"
_RANGE = re.compile(rf"{_END}(?:\s*(?:[-–—/]|\.\.|to)\s*{_END})?")
_TIME = re.compile(r"T?\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m\b)?\s*(Z\b|[+-]\d\d:?\d\d)?", re.IGNORECASE)
_ADVICE = "Write dates as 1946-01-21, or as the year alone."


class Period(NamedTuple):
    """A span of time, or a group. `days` holds the first and the last day, unless the name is a group's."""

    name: str
    days: tuple[Day, Day] | None

    @classmethod
    def named(cls, name: str) -> "Period":
        if not (found := _RANGE.fullmatch(name := name.strip())):
            return cls(name, None)
        year, _, month, day = found.groups()[:4]
        first = int(year), int(month or 1), int(day or 1)
        year, decade, month, day = found.groups()[4:] if found[5] else found.groups()[:4]
        last = int(year) + 9 * bool(decade), int(month or 12), int(day or 31)
        if last < first:
            raise InputError(f"The period {name} ends before it begins. Write both years in full, the earlier first.")
        return cls(name, (first, last))


class Periods:
    def __init__(self, names: Sequence[str]) -> None:
        self.periods = [Period.named(name) for name in names]
        self._by_name = {period.name.casefold(): number for number, period in enumerate(self.periods)}
        if not 2 <= len(self._by_name) == len(names) <= MAX_PERIODS or "" in self._by_name:
            raise InputError(
                f"The periods are {', '.join(names)}. Give 2 to {MAX_PERIODS} that differ, as in 1790-1899,1946-2026."
            )
        spans = sorted((period.days, period.name) for period in self.periods if period.days)
        self.dated = len(spans) == len(names)
        for (earlier, one), (later, other) in pairwise(spans if self.dated else ()):
            if later[0] <= earlier[1]:
                raise InputError(f"The periods {one} and {other} overlap. End one before the other begins.")
        self._has_early_years = any(first[0] < 1000 for (first, _), _ in spans)
        self._whole_years = all((first[1:], last[1:]) == ((1, 1), (12, 31)) for (first, last), _ in spans)

    def of(self, cell: str) -> int | None:
        """The number of the cell's period, if it has one. Raises `ValueError` where that cannot be told."""
        if cell.casefold() in self._by_name or not self.dated:
            return self._by_name.get(cell.casefold())
        if not self._has_early_years and re.fullmatch(r"\d{1,2}([.,]0+)?", cell):
            raise ValueError(f'"{cell}" has no year of four digits. {_ADVICE}')
        days, spans = possible_days(cell, years_only=self._whole_years), [p.days for p in self.periods if p.days]
        touched = [n for n, (first, last) in enumerate(spans) if first <= max(days) and min(days) <= last]
        if touched and not spans[touched[0]][0] <= min(days) <= max(days) <= spans[touched[0]][1]:
            raise ValueError(f'"{cell}" may or may not lie in {self.periods[touched[0]].name}. {_ADVICE}')
        return touched[0] if touched else None


def check_periods(names: Sequence[str]) -> None:
    """As a user typed them. Beside 1950s, 1900s is a decade, but alone it may be a century."""
    Periods(names)
    decades = [name.strip() for name in names if re.fullmatch(r"\d{3}0s", name.strip())]
    if decades and all(name.endswith("00s") for name in decades) and (first := int(decades[0][:4])) < 2000:
        raise InputError(
            f"The period {decades[0]} may be a century or a decade. Write {first}-{first + 99} or {first}-{first + 9}."
        )


def in_order_of_time(names: Sequence[str]) -> list[str] | None:
    """By their dates, by words such as early and late, or by the one number or letter in which they differ."""
    numbered = len({re.sub(r"\d+", "", name).casefold() for name in names}) == 1 or all(
        re.search(r"\d{4}", name) for name in names
    )
    orders: list[list[Any]] = [
        [Period.named(name).days for name in names],
        [next((n for n, own in enumerate(_TIMES) if re.fullmatch(own, name.casefold())), None) for name in names],
        [[int(number) for number in re.findall(r"\d+", name)] if numbered else None for name in names],
        [name.casefold() if len(name) == 1 or re.fullmatch("I+", name) else None for name in names],
    ]
    for order in orders:
        if None not in order and len(set(map(str, order))) == len(names):
            return [name for _, name in sorted(zip(order, names, strict=True))]
    return None


def possible_days(cell: str, *, years_only: bool) -> list[Day]:
    """The extremes of what a date may mean. Its year alone can be read in any language, and in any order of parts."""
    if unix := _UNIX_TIME.fullmatch(cell):
        return [datetime.fromtimestamp(int(unix[1]), UTC).timetuple()[:3]]
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _TIME.sub(" ", cell).strip())
    bare = re.fullmatch(r"(-?\d{1,4})([.,]0+)?", text)
    years = [int(bare[1])] if bare else [int(year) for year in re.findall(r"(?<!\d)\d{4}(?!\d)", text)]
    if not years:
        raise ValueError(f'"{cell}" has no year of four digits. {_ADVICE}')
    if years_only or bare or len(years) > 1:
        return [(min(years), 1, 1), (max(years) + 9 * text.endswith("0s"), 12, 31)]
    from dateutil.parser import parse

    orders = [False] if re.match(r"\d{4}", text) else [True] if re.match(r"\d+\.\d+\.", text) else [False, True]
    try:
        defaults = datetime(2000, 1, 1), datetime(2000, 12, 31)
        return [parse(text, default=day, dayfirst=order).timetuple()[:3] for order in orders for day in defaults]
    except (ValueError, OverflowError):
        raise ValueError(f'"{cell}" cannot be read as a date. {_ADVICE}') from None
