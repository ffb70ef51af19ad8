"""Events into Kafka."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import cycle
from types import TracebackType
from typing import Any, Self

import msgspec
from kafka import KafkaProducer, errors

from citetide.client.connection import client_options, explained
from citetide.client.control import Control, Hold, new_id
from citetide.client.topics import INPUTS, ensure_topics
from citetide.errors import CitetideError, InvalidEventError
from citetide.events import Citation, Event, Paper, event_from, stamps
from citetide.records import Rejection
from citetide.settings import Settings

MOST_BYTES = 1_000_000  # of a message, even where the broker takes more: larger ones would gain nothing
OVERHEAD_BYTES = 200  # of a record batch around its one message
IN_FLIGHT = 16  # messages; `publish` waits beyond that, so that memory stays bounded
HOLD_SECONDS = 300  # a hold ends by itself this long after its holder has died

_encode = msgspec.json.Encoder().encode


class Publisher:
    """Validates events, packs them into few messages, and raises unless Kafka has acknowledged them all.

    Keywords are settings, such as `kafka="host:9092"`; the others come from the environment. Use it from one thread.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = settings = settings or Settings.load(**overrides)
        configs = ensure_topics(settings, INPUTS)
        self._room = {
            name: min(int(configs[name]["max.message.bytes"]), MOST_BYTES) - OVERHEAD_BYTES for name in INPUTS
        }
        self._ensured = set(INPUTS)
        self._packed = {name: bytearray() for name in INPUTS}
        self._stamps = stamps()
        self._sent: deque[Any] = deque()
        with explained(settings):
            self._producer = KafkaProducer(
                **client_options(settings),
                enable_idempotence=True,
                allow_auto_create_topics=False,
                metrics_enabled=False,
            )
            self._turns = {name: self._in_turn(name) for name in INPUTS}

    def _in_turn(self, name: str) -> Iterator[int]:
        """Short-lived publishers should not all start on the same partition."""
        partitions = sorted(self._producer.partitions_for(self.settings.topic(name)))
        first = int(new_id(), 16) % len(partitions)
        return cycle(partitions[first:] + partitions[:first])

    def publish(self, events: Event | Mapping[str, Any] | Iterable[Event | Mapping[str, Any]]) -> None:
        """Send one event or many, and return when Kafka has them all.

        At an invalid event it raises InvalidEventError, once those before it are acknowledged.
        """
        try:
            for event in [events] if isinstance(events, Event | Mapping) else events:
                self.add(event_from(_plain(event)))
        finally:
            self.flush()

    def add(self, event: Event) -> None:
        """Queue an event that is known to be valid. It is safe only after `flush`."""
        if isinstance(event, Paper) and event.updated is None:
            event.updated = next(self._stamps)  # papers in one message, or in two partitions, have no other order
        name = "citations" if isinstance(event, Citation) else "papers"
        data, packed = _encode(event), self._packed[name]
        if len(data) + 2 > self._room[name]:
            return self._add_in_parts(event, len(data))
        if len(packed) + len(data) + 2 > self._room[name]:
            self._send_packed(name)
        packed += b"," if packed else b"["
        packed += data

    def _add_in_parts(self, event: Event, size: int) -> None:
        """References accumulate, so a long list can go as two."""
        if not isinstance(event, Paper) or not (references := event.references):
            raise InvalidEventError(
                "size", f"the event takes {size:,} bytes, and a message holds {self._room['papers']:,}"
            )
        half = len(references) // 2
        self.add(msgspec.structs.replace(event, references=references[:half] or None))
        self.add(Paper(event.id, references=references[half:], updated=event.updated))

    def _send_packed(self, name: str) -> None:
        if packed := self._packed[name]:
            self._send(name, bytes(packed + b"]"), partition=next(self._turns[name]))
            packed.clear()

    def _send(self, name: str, value: bytes, **options: Any) -> None:
        self._ensure(name)
        with explained(self.settings):
            self._sent.append(self._producer.send(self.settings.topic(name), value, **options))
            while len(self._sent) > IN_FLIGHT:
                self._sent.popleft().get()

    def _ensure(self, name: str) -> None:
        if name not in self._ensured:
            ensure_topics(self.settings, [name])
            self._ensured.add(name)

    def reject(self, rejection: Rejection) -> None:
        """Put on record something that was set aside before it could be published."""
        self._send("rejected", _encode(rejection))

    def send_again(self, name: str, value: bytes, timestamp: int) -> None:
        """Queue a message of an input topic as it once was."""
        self._send(name, value, timestamp_ms=timestamp)

    def flush(self) -> None:
        """Return when Kafka has acknowledged everything, or raise."""
        for name in INPUTS:
            self._send_packed(name)
        with explained(self.settings):
            while self._sent:
                self._sent.popleft().get()

    def tell(self, message: Control) -> None:
        """Send a control message after all that was published."""
        self.flush()
        self._ensure("control")
        self._tell(message)

    def _tell(self, message: Control) -> None:
        with explained(self.settings):
            self._producer.send(self.settings.topic("control"), _encode(message)).get()

    @contextmanager
    def hold(self, holder: str | None = None) -> Iterator[str]:
        """Keep the trainer from closing years and fitting while a load is only partly in.

        If the block raises, the load is incomplete, so the hold is left to run out.
        """
        holder, done = holder or f"publisher-{new_id()}", threading.Event()

        def renew() -> None:
            while not done.wait(HOLD_SECONDS / 5):
                with suppress(CitetideError):  # the load meets the same failure, and reports it
                    self._tell(Hold(holder, HOLD_SECONDS))

        self.tell(Hold(holder, HOLD_SECONDS))
        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield holder
            self.flush()
        finally:
            done.set()
        renewing.join()
        self.tell(Hold(holder, 0))

    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        with suppress(errors.KafkaError):
            self._producer.close(timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        else:
            self._disconnect()


def _plain(event: Event | Mapping[str, Any]) -> Any:
    try:
        return msgspec.to_builtins(dict(event) if isinstance(event, Mapping) else event)
    except TypeError as error:
        raise InvalidEventError("field", str(error)) from None
