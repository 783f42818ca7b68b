"""Periods as users name them, and which of them a date or a group's name falls in."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from raysem.errors import InputError, counted, some

Day = tuple[int, int, int]

MAX_PERIODS = 300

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
                f"The periods are {some(names, 12)}. Give 2 to {MAX_PERIODS} that differ, as in 1790-1899,1946-2026."
            )
        spans = sorted((period.days, period.name) for period in self.periods if period.days)
        self.dated = len(spans) == len(names)
        for (earlier, one), (later, other) in pairwise(spans if self.dated else ()):
            if later[0] <= earlier[1]:
                raise InputError(f"The periods {one} and {other} overlap. End one before the other begins.")
        self._spans = [(days, self._by_name[name.casefold()]) for days, name in spans]
        self._has_early_years = any(first[0] < 1000 for (first, _), _ in spans)
        self._whole_years = all((first[1:], last[1:]) == ((1, 1), (12, 31)) for (first, last), _ in spans)

    def of(self, cell: str) -> int | None:
        """The number of the cell's period, if it has one. Raises `ValueError` where that cannot be told."""
        if cell.casefold() in self._by_name or not self.dated:
            return self._by_name.get(cell.casefold())
        if not self._has_early_years and re.fullmatch(r"\d{1,2}([.,]0+)?", cell):
            raise ValueError(f'"{cell}" has no year of four digits. {_ADVICE}')
        days = possible_days(cell, years_only=self._whole_years)
        at = bisect_left(self._spans, min(days), key=lambda span: span[0][1])
        for (first, last), number in self._spans[at : at + 1]:
            if first <= min(days) and max(days) <= last:
                return number
            if first <= max(days):
                raise ValueError(f'"{cell}" may or may not lie in {self.periods[number].name}. {_ADVICE}')
        return None


def periods_of(years: int, first: int, last: int) -> list[str]:
    """Periods of that many years from the `first` to the `last` year. They begin at multiples, as decades do."""
    starts = range(first // years * years, last + 1, years)
    if not 2 <= len(starts) <= MAX_PERIODS:
        raise InputError(
            f"The dates run from {first} to {last}, which --every {years} makes into {counted(len(starts), 'period')}. "
            f"Choose a number of years that gives 2 to {MAX_PERIODS}, or name the --periods."
        )
    return [_years_name(start, start + years - 1) for start in starts]


def _years_name(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}{'-' if first >= 1000 else ' to '}{last}"


def span_name(first: str, last: str) -> str:
    """The name of the time from one period to another."""
    start, end = Period.named(first).days, Period.named(last).days
    if first != last and start and end and (start[0][1:], end[1][1:]) == ((1, 1), (12, 31)) and start < end:
        return _years_name(start[0][0], end[1][0])
    return first if first == last else f"{first} to {last}"


def earliest_day(cell: str, *, in_full: bool) -> Day | None:
    """The first day that a date may mean, or else that of its year, if it has one."""
    for years_only in (False, True)[not in_full :] if not re.fullmatch(r"\d{0,2}", cell) else ():
        with suppress(ValueError):
            return min(possible_days(cell, years_only=years_only))
    return None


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
    except ValueError, OverflowError:
        raise ValueError(f'"{cell}" cannot be read as a date. {_ADVICE}') from None
