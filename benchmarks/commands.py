"""Every command and endpoint, timed on simulated corpora of two sizes."""

import argparse
import statistics
import time
from urllib.request import urlopen

from rig import command, rig

from citetide_services.local.ports import free_port

ENDPOINTS = ("/", "/v1/overview", "/v1/papers/{id}", "/v1/top", "/v1/rising?limit=500", "/metrics")


def measure(papers: int) -> None:
    with rig() as on:
        port, file, out = free_port(), on.folder / "papers.jsonl", on.folder / "out"
        settings = on.settings(models="mm,gcn,blend", api=f"http://127.0.0.1:{port}")

        def timed(*arguments: object) -> None:
            title = " ".join(str(word) for word in arguments if word not in (file, out, "--out"))
            print(f"  {title:<44}{command(*arguments, settings=settings)}", flush=True)

        print(f"{papers:,} simulated papers")
        timed("--help")
        timed("simulate", "--papers", papers, "--out", file)
        timed("run", file, "--out", out)
        timed("backtest", file, "--models", "mey,mm")
        on.workers(settings)
        on.service("api", settings, port)
        command("status", "--wait", settings=settings)
        timed("publish", file)
        timed("status", "--wait")
        paper = file.open().readline().split('"')[3]
        for arguments in (["status"], ["show", paper], ["top"], ["topics"], ["rejected"], ["export", "--out", out]):
            timed(*arguments)
        timed("subscribe", "--from-beginning", "--idle", 0.5)
        for path in (endpoint.format(id=paper) for endpoint in ENDPOINTS):
            times = []
            for _ in range(21):
                began = time.monotonic()
                urlopen(settings.api + path).read()
                times.append(time.monotonic() - began)
            print(f"  GET {path:<40}{statistics.median(times) * 1000:8.1f} ms", flush=True)
        timed("train")
        timed("rebuild")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, nargs="+", default=[100, 41_000])
    for size in parser.parse_args().papers:
        measure(size)
