"""The text of a tweet or a Reddit post, wherever its dump keeps it."""

from typing import Any

Row = dict[str, Any]

_GONE = ("[deleted]", "[removed]")


def with_text(row: Row) -> Row:
    """A post, with its whole text as `text`. Any other row stays as it is."""
    if "created_utc" in row and ("body" in row or "selftext" in row):
        parts = [row.pop("body")] if "body" in row else [row.get("title"), row.pop("selftext")]
        return row | {"text": "\n".join(str(part) for part in parts if part and part not in _GONE)}
    if len(row) == 1 and isinstance(row.get("tweet"), dict):
        row = row["tweet"]
    if "created_at" in row and (text := _tweeted(row.get("retweeted_status")) or _tweeted(row)):
        return {name: value for name, value in row.items() if name != "full_text"} | {"text": text}
    return row


def _tweeted(tweet: object) -> object:
    """`text` is cut short where one of the others is there."""
    if not isinstance(tweet, dict):
        return None
    longer = _tweeted(tweet.get("extended_tweet")) or _tweeted(tweet.get("note_tweet"))
    return longer or tweet.get("full_text") or tweet.get("text")
