"""Readers for word-in-context pairs: TempoWiC, WiC in both forms, MCL-WiC, XL-WiC, AM2iCo and plain tables."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from raysem.data.records import Pair, Usage
from raysem.data.scores import normal, parse_value, read_scores
from raysem.data.spans import as_counted, find_word, is_wrong, meant
from raysem.data.tables import match_columns, read_table, unguard
from raysem.data.text import plain_name, read_lines
from raysem.errors import InputError, some

SPLIT_NAMES = {"train": ("train",), "report": ("validation", "dev", "val"), "test": ("test", "test-codalab-10k")}

Fields = dict[str, Any]
"""A row as its file has it, before it is checked."""

COLUMNS = {
    "id": ("id", "idx"),
    "word": ("word", "lemma", "target", "targetword", "lemma1"),
    "word2": ("lemma2",),
    "label": ("label", "tag", "gold", "same"),
    **{f"text{n}": (f"text{n}", f"sentence{n}", f"context{n}", f"tweet{n}") for n in "12"},
    **{f"{name}{n}": (f"{name}{n}",) for name in ("start", "end", "ranges") for n in "12"},
}
_REQUIRED = ("word", "text1", "text2")
_XL_WIC = ("word", "class", "start1", "end1", "start2", "end2", "text1", "text2", "label")
_WRAPPED = re.compile('"[^"]*+(?:""[^"]*+)+"')
_TAGGED = re.compile("<word>(.*?)</word>")


def find_split(path: Path, split: str) -> Path:
    """`path` if it is a file. In a data set's folder, the file that holds the pairs of that split."""
    if not path.is_dir():
        return path
    pattern = rf"({'|'.join(SPLIT_NAMES[split])})(ing)?(\.en-en)?\.(data(\.jl|\.txt)?|jsonl|csv|tsv)"
    found = [file for file in sorted(path.rglob("*")) if re.fullmatch(pattern, plain_name(file))]
    if len(found) != 1:
        seen = f"several files ({some(file.name for file in found)})" if found else "no file"
        raise InputError(f"{path}: {seen} of {SPLIT_NAMES[split][0]} pairs. Give the file's own path.")
    return found[0]


def labels_file(path: Path) -> Path | None:
    """The file of labels that the publishers put beside a file of pairs."""
    stem, marker, _ = path.name.rpartition(".data")
    stems = (stem, "test") if stem.startswith("test-codalab") else (stem,)
    names = (name + ending for name in stems for ending in (".labels.tsv", ".gold.tsv", ".gold.txt", ".gold"))
    return next((file for file in map(path.with_name, names) if marker and file.is_file()), None)


def read_pairs(path: Path) -> list[Pair]:
    """Every pair in the file, labelled where the file or the gold beside it says."""
    pairs: dict[str, Pair] = {}
    for index, (where, fields) in enumerate(_fields(path)):
        pair = _pair(f"{path}, {where}", {"id": index} | fields)
        if pair.id in pairs:
            raise InputError(f"{path}, {where}: the id {pair.id} was used before. Give each pair its own id.")
        pairs[pair.id] = pair
    if not pairs:
        raise InputError(f"{path}: no pairs found. Give a file with a pair on each line.")
    if gold_file := labels_file(path):
        labels = read_scores(gold_file).labels
        if not labels:
            raise InputError(f"{gold_file}: not every label is 0 or 1. Correct the others.")
        if unknown := [id_ for id_ in labels if id_ not in pairs]:
            raise InputError(f"{gold_file}: {path.name} has no pair {some(unknown)}. Restore it, or drop its label.")
        if gold_file.suffix == ".txt" and len(labels) != len(pairs):
            raise InputError(f"{gold_file}: {len(labels)} labels for {len(pairs)} pairs. Give one on each line.")
        pairs |= {id_: replace(pairs[id_], label=int(label)) for id_, label in labels.items()}
    return list(pairs.values())


def pairs_from_records(records: Iterable[Fields]) -> list[Pair]:
    """Pairs from dictionaries with the keys of any of the JSON formats, such as a DataFrame's rows."""
    return [_pair(f"row {index}", {"id": index} | _json_fields(record)) for index, record in enumerate(records)]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    """Write JSON Lines that `read_pairs` reads back."""
    with path.open("w", encoding="utf-8") as stream:
        for pair in pairs:
            fields = {"id": pair.id, "word": pair.word, "label": pair.label}
            for n, usage in enumerate(pair.usages, 1):
                fields |= {f"text{n}": usage.text, f"start{n}": usage.start, f"end{n}": usage.end}
            stream.write(json.dumps(fields) + "\n")


def _fields(path: Path) -> Iterator[tuple[str, Fields]]:
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    first = lines[0][1].strip() if lines else "[]"
    if first.startswith("["):
        items = _json(f"{path}", "".join(line for _, line in lines) or first)
        yield from ((f"item {n}", _json_fields(item)) for n, item in enumerate(items, 1))
    elif first.startswith("{"):
        yield from ((f"line {n}", _json_fields(_json(f"{path}, line {n}", line))) for n, line in lines)
    elif re.match(r"[^\t]+\t\w+\t\d+-\d+\t", first):
        yield from ((f"line {n}", _wic_fields(f"{path}, line {n}", line)) for n, line in lines)
    elif re.match(r"[^\t]+\t\w+(\t\d+){4}\t", first):
        yield from ((f"line {n}", _xl_wic_fields(line)) for n, line in lines)
    elif (table := read_table(path, COLUMNS, _REQUIRED)) is not None:
        yield from ((f"line {line}", dict(cells)) for line, cells in table)
    elif any(_TAGGED.search(line) for _, line in lines) and (table := read_table(path, COLUMNS, ("text1", "text2"))):
        yield from ((f"line {line}", _tagged_fields(f"{path}, line {line}", cells)) for line, cells in table)
    else:
        raise InputError(f"{path}: not a known file of pairs. A table needs a header with word, text1 and text2.")


def _json(place: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not valid JSON ({error}). Correct it, or remove it.") from None


def _json_fields(item: object) -> Fields:
    given = item if isinstance(item, dict) else {}
    values = list(given.values())
    fields = {name: values[place] for name, place in match_columns(given, COLUMNS).items()}
    for n in "12":
        if isinstance(tweet := fields.get(f"text{n}"), dict):
            fields |= {f"text{n}": tweet.get("text"), f"start{n}": tweet.get("text_start")}
            fields[f"end{n}"] = tweet.get("text_end")
        elif offsets := re.findall(r"\d+", str(fields.get(f"ranges{n}"))):
            fields |= {f"start{n}": offsets[0], f"end{n}": offsets[-1]}
    return fields


def _wic_fields(place: str, line: str) -> Fields:
    try:
        word, _, positions, *texts = line.rstrip("\r\n\t").split("\t")
        fields: Fields = {"word": word}
        for n, text, position in zip("12", texts, positions.split("-"), strict=True):
            # WiC counts tokens between plain spaces only: a no-break space is part of a token.
            start, end = list(re.finditer("[^ ]+", text))[int(position)].span()
            fields |= {f"text{n}": text, f"start{n}": start, f"end{n}": end}
    except ValueError, IndexError:
        raise InputError(f"{place}: expected word, class, two token positions and two texts. Fix the line.") from None
    return fields


def _xl_wic_fields(line: str) -> Fields:
    """The format has no quoting, but a spreadsheet that saves it again wraps a text that holds quotation marks."""
    cells = (
        own[1:-1].replace('""', '"') if _WRAPPED.fullmatch(own) else own for own in line.rstrip("\r\n").split("\t")
    )
    return dict(zip(_XL_WIC, cells, strict=False))


def _tagged_fields(place: str, cells: dict[str, str]) -> Fields:
    """AM2iCo's texts are in two languages, and have their targets in tags. The second target names the pair's word."""
    fields: Fields = dict(cells)
    for n in "12":
        parts = _TAGGED.split(cells[f"text{n}"])
        if len(parts) != 3 or not parts[1].strip():
            raise InputError(f"{place}: text{n} needs one word between <word> and </word>. Fix it, or remove the line.")
        fields[f"tagged{n}"] = Usage.between(re.sub(" +$", " ", parts[0]), *parts[1:])
    return {"word": fields["tagged2"].target.lower()} | fields


def _pair(place: str, fields: Fields) -> Pair:
    for name in ("id", *_REQUIRED):
        if not isinstance(fields.get(name), str | int) or not str(fields[name]).strip():
            raise InputError(f"{place}: {name} is missing. Fill it in, or remove the pair.")
    label = parse_value(fields.get("label"), place)
    if label not in (0, 1, None):
        raise InputError(f"{place}: the label is {fields['label']}. Write 1 for the same meaning, or 0.")
    word = normal(str(fields["word"]))
    first, fault1 = read_usage(place, word, fields, "1")
    second, fault2 = read_usage(place, normal(str(fields.get("word2") or word)), fields, "2")
    id_ = normal(unguard(str(fields["id"])))
    return Pair(id_, word, first, second, None if label is None else int(label), fault1 or fault2)


def read_usage(place: str, word: str, fields: Fields, n: str = "") -> tuple[Usage, str | None]:
    """The usage, and what was wrong with its span. A wrong span moves to the word, where the text holds it."""
    # A tweet that was cut inside an emoji leaves half a character in its JSON, which no tokenizer takes.
    text = re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", str(fields[f"text{n}"]))
    if tagged := fields.get(f"tagged{n}"):
        return tagged, None
    start, end = (parse_value(fields.get(f"{name}{n}"), place) for name in ("start", "end"))
    if start is None or end is None:
        if found := find_word(word, text, int(start or 0)):
            return found, None
        raise InputError(f'{place}: text{n} does not hold "{word}". Give its offsets as start{n} and end{n}.')
    usage = as_counted(Usage(text, int(start), int(end)))
    if not is_wrong(word, usage, n and str(fields["text2" if n == "1" else "text1"])):
        return usage, None
    reads = f"{usage.before[-6:]}[{usage.target}]{usage.after[:6]}"
    fault = f'{place}: the span {usage.start}:{usage.end} of text{n} reads "{reads}", not the word "{word}"'
    if found := meant(word, usage):
        return found, fault
    if usage.start >= 0 and usage.end <= len(usage.text) and usage.target.strip():
        return usage, fault
    raise InputError(f"{fault}. Fix the offsets, or remove the row.")
