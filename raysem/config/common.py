"""What both tracks' sections are written with."""

from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationError

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Paths = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def describe_problems(error: ValidationError, *prefix: str) -> str:
    """Pydantic's findings, one on each line, each after its dotted key."""
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, (*prefix, *problem["loc"])))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "string_pattern_mismatch":
            message = "A name may hold only letters, digits, _, . and -"
        if problem["type"] not in ("value_error", "missing"):
            message += f", not {problem['input']!r:.80}."
        lines.append(f"{key}: {message}" if key else message)
    return "\n".join(lines)
