"""Cleaning of tweets (Chen et al. 2022, section 3.2)."""

import html
import re
from dataclasses import replace
from functools import lru_cache

import emoji

from raysem.data.records import Pair, Usage

_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_ENTITY = re.compile(r"&#?\w+;")
_HANDLE = re.compile(r"(?<!\w)@\w+")


@lru_cache(maxsize=100_000)  # Each member of an ensemble, and each trial of an actor, cleans the same texts.
def clean_usage(usage: Usage) -> Usage:
    """Drop HTML and emoji, and write `@name` as `@user`. Each side is cleaned alone, so the target stays whole."""
    return Usage.between(_clean(usage.before).lstrip(), usage.target, _clean(usage.after).rstrip())


def clean_pair(pair: Pair) -> Pair:
    return replace(pair, first=clean_usage(pair.first), second=clean_usage(pair.second))


def _clean(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(" ", text))
    if not text.isascii():
        text = emoji.replace_emoji(text, " ")
    return re.sub(r"\s+", " ", _HANDLE.sub("@user", text))
