"""`citetide subscribe`: forecasts as JSON Lines."""

import argparse
import signal
import sys
from contextlib import suppress

import msgspec

from citetide.client.subscriber import Subscriber
from citetide_services.cli.flags import add_settings, settings_from
from citetide_services.cli.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "model", "kafka")
    parser.add_argument(
        "--from-beginning", action="store_true", help="Start with what the topic holds, not with the next."
    )
    parser.add_argument("--area", action="append", help="Only this area; may be repeated.")
    parser.add_argument("--group", help="A consumer group, to resume where it stopped.")
    parser.add_argument("--idle", type=float, metavar="SECONDS", help="Exit after this long without a forecast.")


def run(args: argparse.Namespace) -> None:
    out, settings = sys.stdout.buffer, settings_from(args)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # to leave the group with its position saved
    try:
        with (
            suppress(KeyboardInterrupt),
            Subscriber(area=args.area, group=args.group, from_beginning=args.from_beginning, settings=settings) as feed,
        ):
            if sys.stderr.isatty():
                say(f"Listening to {settings.topic(f'forecasts.{settings.model}')}; Ctrl-C ends it.")
            while forecast := feed.poll(args.idle):
                out.write(msgspec.json.encode(forecast) + b"\n")
                out.flush()  # before the next poll marks it as handled
    finally:
        signal.signal(signal.SIGTERM, before)
