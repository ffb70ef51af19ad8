"""`citetide down`: stop what `up` started."""

import argparse

from citetide_services.cli.flags import add_folder
from citetide_services.cli.terminal import say
from citetide_services.local.stack import Stack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)


def run(args: argparse.Namespace) -> None:
    if Stack(args.dir).stop():
        say(f"Stopped. The data stays in {args.dir}.")
    else:
        say(f"Nothing is running from {args.dir}. For a stack in another folder, pass --dir.")
