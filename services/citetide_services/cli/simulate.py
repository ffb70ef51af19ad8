"""`citetide simulate`: a simulated literature as JSON Lines."""

import argparse
import gzip
import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import msgspec

from citetide.progress import task
from citetide.simulator import simulate
from citetide_services.cli.terminal import progress_bars, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--papers", type=int, default=20_000, metavar="N", help="How many papers. [default 20000]")
    parser.add_argument("--seed", type=int, default=0, help="The same seed gives the same papers. [default 0]")
    parser.add_argument("--areas", type=int, metavar="N", help="1 to 26. [default one for 1000 papers, at least 4]")
    parser.add_argument("--out", default="-", metavar="FILE", help="Gzipped if it ends in .gz. [default stdout]")


def run(args: argparse.Namespace) -> None:
    papers = simulate(args.papers, args.seed, args.areas)
    encoder, citations = msgspec.json.Encoder(), 0
    with ExitStack() as stack:
        write = sys.stdout.buffer.write
        if args.out != "-":
            Path(args.out).parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(Path(args.out).open("wb"))
            # With no name or time in its header, a gzipped file is the same on every run.
            zipped = args.out.endswith(".gz")
            write = (stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0)) if zipped else file).write
        if args.out != "-" or not sys.stdout.isatty():
            stack.enter_context(progress_bars())
        advance = stack.enter_context(task("Simulating papers", args.papers))
        while chunk := list(islice(papers, 1000)):
            write(encoder.encode_lines(chunk))
            citations += sum(len(paper.references or ()) for paper in chunk)
            advance(len(chunk))
    say(f"Wrote {args.papers:,} simulated papers with {citations:,} citations (seed {args.seed}).")
