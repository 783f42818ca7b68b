"""From spans in text to positions in the encoder's input."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from raysem.data.records import Usage
from raysem.errors import InputError


class Tokens(NamedTuple):
    """One input sequence. Each of `targets` is a range of positions, `(start, stop)`."""

    ids: list[int]
    types: list[int]
    targets: list[tuple[int, int]]


def token_ids(rows: Iterable[Tokens]) -> set[int]:
    return {number for row in rows for number in row.ids}


class _Piece(NamedTuple):
    """A text's own tokens, of which `start:stop` are the target's."""

    ids: list[int]
    start: int
    stop: int

    def window(self, size: int) -> "_Piece":
        """At most `size` tokens, centred on the target, which is kept whole."""
        spare = max(size - (self.stop - self.start), 0)
        left = min(self.start, max(spare // 2, spare - (len(self.ids) - self.stop)))
        first = self.start - left
        return _Piece(self.ids[first : self.stop + spare - left], left, self.stop - first)


class Tokenizer:
    """A Hugging Face tokenizer that truncates around targets, and keeps track of where they land."""

    def __init__(self, pretrained: Any, *, max_length: int) -> None:
        self.pretrained = pretrained
        self.max_length = max_length
        self._layouts = {count: self._layout(count) for count in (1, 2)}

    def texts(self, texts: Sequence[str]) -> list[Tokens]:
        encoded = self.pretrained(list(texts), truncation=True, max_length=self.max_length, return_token_type_ids=True)
        return [Tokens(*row, []) for row in zip(encoded["input_ids"], encoded["token_type_ids"], strict=True)]

    def usages(self, usages: Sequence[Usage]) -> list[Tokens]:
        return [self._join([piece.window(self._room(1))]) for piece in self._pieces(usages)]

    def around(self, ids: list[int]) -> Tokens:
        """The row of a text with these tokens, all of which are its target."""
        return self._join([_Piece(ids, 0, len(ids))])

    def with_marks(self, usages: Sequence[Usage], marks: tuple[str, str]) -> list[Tokens]:
        """As XL-LEXEME reads a usage: its three parts are tokenised apart, and the target stands between two marks."""
        opening, closing = self.pretrained.convert_tokens_to_ids(list(marks))
        parts = [part for usage in usages for part in (usage.before, usage.target, usage.after)]
        ids = self.pretrained(parts, add_special_tokens=False, verbose=False)["input_ids"] if parts else []
        pieces = [
            _Piece([*before, opening, *target, closing, *after], len(before), len(before) + len(target) + 2)
            for before, target, after in zip(ids[::3], ids[1::3], ids[2::3], strict=True)
        ]
        return [self._join([piece.window(self._room(1))]) for piece in pieces]

    def passages(self, texts: Sequence[Sequence[Usage]]) -> list[list[tuple[Tokens, list[int]]]]:
        """For the usages of each text, as few rows as hold them all, and which of the usages are each row's targets."""
        pieces, room = iter(self._pieces([usage for usages in texts for usage in usages])), self._room(1)
        return [list(self._passages([next(pieces) for _ in usages], room)) for usages in texts]

    def _passages(self, pieces: Sequence[_Piece], room: int) -> Iterator[tuple[Tokens, list[int]]]:
        waiting = sorted(range(len(pieces)), key=lambda number: pieces[number].start)
        while waiting:
            first = pieces[waiting[0]]
            # A text is cut into parts of equal length, so that no last scrap is left without context.
            rest = len(first.ids) - first.start
            reach = first.start + max(math.ceil(rest / math.ceil(rest / room)), first.stop - first.start)
            taken = list(takewhile(lambda number, reach=reach: pieces[number].stop <= reach, waiting))  # type: ignore[misc]
            row = self._join([first._replace(stop=max(pieces[number].stop for number in taken)).window(room)])
            shift = row.targets[0][0] - first.start
            yield row._replace(targets=[(pieces[n].start + shift, pieces[n].stop + shift) for n in taken]), taken
            waiting = waiting[len(taken) :]

    def pairs(self, pairs: Sequence[tuple[Usage, Usage]]) -> list[Tokens]:
        """Both texts in one sequence. Each gets half the room, and whatever the other does not need."""
        pieces, room = self._pieces([usage for pair in pairs for usage in pair]), self._room(2)
        joined = []
        for first, second in zip(pieces[::2], pieces[1::2], strict=True):
            first = first.window(max(room // 2, room - len(second.ids)))
            joined.append(self._join([first, second.window(room - len(first.ids))]))
        return joined

    def _pieces(self, usages: Sequence[Usage]) -> list[_Piece]:
        pieces, distinct = {}, list(dict.fromkeys(usages))
        for at in range(0, len(distinct), 4096):
            chunk = distinct[at : at + 4096]
            texts = list(dict.fromkeys(usage.text for usage in chunk))
            encoded = self.pretrained(texts, add_special_tokens=False, return_attention_mask=False, verbose=False)
            encodings = zip(texts, encoded.encodings, strict=True)
            read = {text: (encoding.ids, encoding.offsets, encoding.tokens) for text, encoding in encodings}
            for usage in chunk:
                (ids, offsets, tokens), (_, start, end) = read[usage.text], usage
                hit = [n for n, (a, b) in enumerate(offsets) if start < b and a < end and a < b]
                # SentencePiece gives a lone word-start mark the offsets of the letter after it.
                if len(hit) > 1 and tokens[hit[0]] == "▁":
                    del hit[0]
                if not hit:
                    raise InputError(
                        f'The encoder has no token for "{usage.target}" in "{usage.text[:80]}". Remove it.'
                    )
                pieces[usage] = _Piece(ids, hit[0], hit[-1] + 1)
        return [pieces[usage] for usage in usages]

    def _layout(self, count: int) -> list[tuple[int | None, list[int], list[int]]]:
        """The tokenizer's own arrangement of `count` texts, as runs of (text number or None, ids, type ids)."""
        probe = self.pretrained(*["a"] * count).encodings[0]
        runs = groupby(zip(probe.sequence_ids, probe.ids, probe.type_ids, strict=True), key=lambda token: token[0])
        listed = [(number, list(run)) for number, run in runs]
        return [(number, [token[1] for token in run], [token[2] for token in run]) for number, run in listed]

    def _room(self, count: int) -> int:
        return self.max_length - sum(len(ids) for number, ids, _ in self._layouts[count] if number is None)

    def _join(self, pieces: Sequence[_Piece]) -> Tokens:
        tokens = Tokens([], [], [])
        for number, ids, types in self._layouts[len(pieces)]:
            if number is not None:
                piece = pieces[number]
                tokens.targets.append((len(tokens.ids) + piece.start, len(tokens.ids) + piece.stop))
                ids, types = piece.ids, types[:1] * len(piece.ids)
            tokens.ids.extend(ids)
            tokens.types.extend(types)
        return tokens
