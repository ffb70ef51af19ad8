"""`citetide down`: stop what `up` started."""

import argparse
from pathlib import Path

from citetide_services.cli.terminal import say
from citetide_services.local.stack import Stack

DEFAULT_FOLDER = Path(".citetide")


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=Path, default=DEFAULT_FOLDER, help="The stack's data, logs and addresses. [default %(default)s]"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)


def run(args: argparse.Namespace) -> None:
    if Stack(args.dir).stop():
        say(f"Stopped. The data stays in {args.dir}.")
    else:
        say(f"Nothing is running from {args.dir}. For a stack in another folder, pass --dir.")
