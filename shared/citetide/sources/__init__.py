"""Files of events and of outside formats, read as events."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from citetide.errors import InvalidEventError
from citetide.events import Event, event_from, parse_message
from citetide.records import Rejection

FORMATS = ("events",)
CHUNK_BYTES = 1 << 20


def read_events(paths: Sequence[str | Path], format: str | None = None) -> Iterator[list[Event | Rejection]]:
    """The events of some files, in chunks and in file order. "-" is standard input."""
    for path in paths:
        opener: Any = gzip.open if str(path).endswith(".gz") else open
        with sys.stdin.buffer if path == "-" else opener(path, "rb") as file:
            number = 0
            while lines := file.readlines(CHUNK_BYTES):
                chunk: list[Event | Rejection] = []
                for line in lines:
                    number += 1
                    if not line.isspace():
                        chunk += parse_message(line, f"{path}:{number}")
                yield chunk


def read_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Event | Rejection]]:
    """The events of a data frame's records."""
    for number, row in enumerate(rows, 1):
        try:
            yield [event_from(row)]
        except InvalidEventError as error:
            yield [Rejection.of(error.reason, str(error), f"row {number}", repr(row).encode())]
