"""Forecasts out of Kafka."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from time import monotonic
from types import TracebackType
from typing import Any, Self

import msgspec
from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors

from citetide.client.connection import explained
from citetide.client.log import Message, open_consumer
from citetide.client.topics import ensure_topics
from citetide.errors import CitetideError, UnknownFormatError
from citetide.records import FORMAT, Forecast
from citetide.settings import SERVED_MODELS, Settings

JOIN_SECONDS = 45

_decode = msgspec.json.Decoder(Forecast).decode
_logger = logging.getLogger(__name__)


class Subscriber:
    """Yields each paper's forecasts in rising order of revision, and drops stale and repeated ones.

    With a `group` it resumes where that group stopped, and shares the papers with the group's other members.
    A forecast counts as handled when the next is asked for, or when the `with` block ends without an error.
    Further keywords are settings, such as `kafka="host:9092"`.
    """

    def __init__(
        self,
        model: str | Iterable[str] | None = None,
        *,
        area: str | Iterable[str] | None = None,
        group: str | None = None,
        from_beginning: bool = False,
        settings: Settings | None = None,
        **overrides: Any,
    ) -> None:
        self.settings = settings = settings or Settings.load(**overrides)
        models = _several(model or settings.model)
        if unknown := models - set(SERVED_MODELS):
            raise CitetideError(f"there is no model {min(unknown)!r}; choose from {', '.join(SERVED_MODELS)}")
        names = [f"forecasts.{one}" for one in sorted(models)]
        ensure_topics(settings, names)
        self.merged: set[str] = set()  # ids that were merged into others; their forecasts no longer hold
        self._areas = _several(area) if area else None
        self._group = group
        self._highest: dict[str, dict[bytes | None, int]] = {settings.topic(name): {} for name in names}
        self._fetched: deque[Message] = deque()
        self._joined = _Joined()
        with explained(settings):
            start = "earliest" if from_beginning else "latest"
            self._consumer = open_consumer(settings, group_id=group, auto_offset_reset=start)
            self._start(list(self._highest))

    def _start(self, topics: list[str]) -> None:
        """Fix the positions now, so that nothing published after the constructor returns is missed."""
        consumer = self._consumer
        if self._group:
            consumer.subscribe(topics, listener=self._joined)
            deadline = monotonic() + JOIN_SECONDS
            while not self._joined.done:
                if monotonic() > deadline:
                    raise errors.KafkaTimeoutError(f"could not join the group {self._group}")
                self._fetch(0.1)
        else:
            consumer.assign([TopicPartition(t, n) for t in topics for n in consumer.partitions_for_topic(t)])
        for partition in consumer.assignment():
            consumer.position(partition)
        self._commit()

    def _fetch(self, seconds: float) -> None:
        for messages in self._consumer.poll(timeout_ms=int(seconds * 1000)).values():
            self._fetched.extend(messages)

    def poll(self, timeout: float | None = None) -> Forecast | None:
        """The next forecast, or None after `timeout` seconds without one."""
        deadline = monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            while self._fetched:
                if forecast := self._admit(self._fetched.popleft()):
                    return forecast
            with explained(self.settings):
                self._commit()
                self._fetch(min(max(deadline - monotonic(), 0), 1))
            if not self._fetched and monotonic() >= deadline:
                return None

    def _admit(self, message: Message) -> Forecast | None:
        try:
            forecast = _decode(message.value) if message.value else None
            revision = forecast.revision if forecast else int(dict(message.headers)["revision"])
        except (msgspec.DecodeError, ValueError, KeyError):
            _logger.warning("%s:%s:%s is no forecast", message.topic, message.partition, message.offset)
            return None
        if forecast and forecast.format != FORMAT:
            raise UnknownFormatError("a forecast", forecast.format, FORMAT)
        highest = self._highest[message.topic]
        if revision <= highest.get(message.key, 0):
            return None
        highest[message.key] = revision
        if forecast is None:
            self.merged.add((message.key or b"").decode())
            return None
        self.merged.discard(forecast.paper)
        return forecast if self._areas is None or forecast.area in self._areas else None

    def __iter__(self) -> Iterator[Forecast]:
        while forecast := self.poll():
            yield forecast

    def _commit(self) -> None:
        if not self._group:
            return
        waiting = {(message.topic, message.partition): message.offset for message in reversed(self._fetched)}
        offsets = {
            partition: OffsetAndMetadata(waiting.get(partition, self._consumer.position(partition)), "", -1)
            for partition in self._consumer.assignment()
        }
        try:
            self._consumer.commit(offsets)
        except (errors.CommitFailedError, errors.RebalanceInProgressError):
            _logger.info("the group is rebalancing, so some forecasts will come again")

    def close(self, commit: bool = True) -> None:
        with explained(self.settings):
            try:
                if commit:
                    self._commit()
            finally:
                self._consumer.close(autocommit=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close(commit=error is None)


class _Joined(ConsumerRebalanceListener):
    done = False

    def on_partitions_revoked(self, revoked: object) -> None:
        pass

    def on_partitions_assigned(self, assigned: object) -> None:
        self.done = True


def _several(names: str | Iterable[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(names)
