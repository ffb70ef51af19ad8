"""`citetide topics`."""

import argparse

from citetide.client.topics import TOPICS, administrator_commands, ensure_topics
from citetide_services.cli.flags import add_settings, settings_from
from citetide_services.cli.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--print", action="store_true", help="Connect to nothing; print what to ask an administrator for."
    )
    parser.add_argument("--principal", help="Whom the printed ACLs are for. [default User:CITETIDE_KAFKA_USERNAME]")
    add_settings(parser, "kafka", "topic_prefix", "group_prefix", "partitions", "replication")


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    if args.print:
        print(administrator_commands(settings, args.principal))
    else:
        ensure_topics(settings)
        say(f"The {len(TOPICS)} topics {settings.topic('*')} are in place.")
