"""Progress of long work. The library reports it; a command decides whether anyone sees it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]
Watcher = Callable[[str, float | None], AbstractContextManager[Advance]]

_watchers: list[Watcher] = []


@contextmanager
def task(title: str, total: float | None = None) -> Iterator[Advance]:
    """A piece of work. Call the result with each amount that is done."""
    if _watchers:
        with _watchers[-1](title, total) as advance:
            yield advance
    else:
        yield lambda amount: None


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.pop()
