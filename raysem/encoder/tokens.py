"""From spans in text to positions in the encoder's input."""

from collections.abc import Iterable, Sequence
from itertools import groupby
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
    """Wraps a Hugging Face tokenizer, to truncate around targets and keep track of where they land."""

    def __init__(self, pretrained: Any, *, max_length: int) -> None:
        self.pretrained = pretrained
        self.max_length = max_length
        self._layouts = {count: self._layout(count) for count in (1, 2)}

    def texts(self, texts: Sequence[str]) -> list[Tokens]:
        encoded = self.pretrained(list(texts), truncation=True, max_length=self.max_length, return_token_type_ids=True)
        return [Tokens(*row, []) for row in zip(encoded["input_ids"], encoded["token_type_ids"], strict=True)]

    def usages(self, usages: Sequence[Usage]) -> list[Tokens]:
        return [self._join([piece.window(self._room(1))]) for piece in self._pieces(usages)]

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
            encodings = dict(zip(texts, encoded.encodings, strict=True))
            for usage in chunk:
                encoding, (_, start, end) = encodings[usage.text], usage
                hit = [n for n, (a, b) in enumerate(encoding.offsets) if start < b and a < end and a < b]
                # SentencePiece gives a lone word-start mark the offsets of the letter after it.
                if len(hit) > 1 and encoding.tokens[hit[0]] == "▁":
                    del hit[0]
                if not hit:
                    raise InputError(
                        f'The encoder has no token for "{usage.target}" in "{usage.text[:80]}". Remove it.'
                    )
                pieces[usage] = _Piece(encoding.ids, hit[0], hit[-1] + 1)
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
