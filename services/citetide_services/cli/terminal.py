"""What commands show people. It goes to standard error, which leaves standard output to data."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from citetide.progress import Advance, watched_by


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's long work as bars, where there is a terminal to show them on."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bars:

        @contextmanager
        def bar(title: str, total: float | None) -> Iterator[Advance]:
            task = bars.add_task(escape(title), total=total)
            try:
                yield lambda amount: bars.advance(task, amount)
            finally:
                bars.remove_task(task)

        with watched_by(bar):
            yield
