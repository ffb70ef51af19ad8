"""What a format's reader is, and how its records become events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from citetide.errors import InvalidEventError
from citetide.events import Event, event_from
from citetide.records import Rejection

Record = Mapping[str, Any]  # as its source spells it
Fields = dict[str, Any]  # as the contract spells them
Entry = tuple[str, Any] | Rejection  # a record's origin and the record, or why there is none


class Reader:
    """A format is a way to recognise its records, and a mapping from each onto the contract's fields."""

    name: ClassVar[str]

    def recognises(self, record: Record) -> bool:
        raise NotImplementedError

    def survey(self, records: Sequence[Record]) -> None:
        """Sees each batch before it is mapped, to learn what no single record tells."""

    def fields(self, record: Record) -> Iterator[Fields | InvalidEventError]:
        """The record's events. An error that is yielded, not raised, is reported and costs no event."""
        raise NotImplementedError

    def events(self, entries: Sequence[Entry]) -> list[Event | Rejection]:
        self.survey(records_in(entries))
        chunk: list[Event | Rejection] = []
        for entry in entries:
            chunk += [entry] if isinstance(entry, Rejection) else self._translate(*entry)
        return chunk

    def _translate(self, origin: str, record: Any) -> list[Event | Rejection]:
        def rejection(reason: str, detail: str) -> Rejection:
            return Rejection.of(reason, detail.encode(errors="replace").decode(), origin, _excerpt(record))

        if not isinstance(record, Mapping):
            return [rejection("field", "a record is a JSON object, and this is not one")]
        try:
            items = [
                rejection(one.reason, str(one)) if isinstance(one, InvalidEventError) else event_from(one)
                for one in self.fields(record)
            ]
            msgspec.json.encode(items)  # fails on surrogates now, rather than when results are written
        except InvalidEventError as error:
            return [rejection(error.reason, str(error))]
        except UnicodeError:
            return [rejection("encoding", "the text is not UTF-8; save the file as UTF-8")]
        except KeyError as error:
            return [rejection("field", f"the format {self.name} needs the field {error}")]
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
            return [rejection("field", f"a value has not the shape that the format {self.name} gives it ({error})")]
        return items


def records_in(entries: Sequence[Entry]) -> list[Record]:
    return [entry[1] for entry in entries if isinstance(entry, tuple) and isinstance(entry[1], Mapping)]


def nested(record: Any, *keys: str | int) -> Any:
    """The value down a path of keys, or None where the path breaks off."""
    try:
        for key in keys:
            record = record[key]
    except (LookupError, TypeError):
        return None
    return record


def _excerpt(record: Any) -> bytes:
    try:
        return msgspec.json.encode(record, enc_hook=str)
    except (UnicodeError, TypeError, OverflowError):
        return ascii(record).encode()
    except RecursionError:
        return b""
