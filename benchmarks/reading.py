"""CPU time and memory of reading files as events: python benchmarks/reading.py FILE..."""

import resource
import sys
import time

from citetide.sources import read_events


def main(paths: list[str]) -> None:
    for path in paths:
        start = time.process_time()
        records = sum(map(len, read_events([path])))
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        print(f"{path}: {records:,} records, {records / seconds:,.0f} a CPU second, {peak} MiB at the peak so far")


if __name__ == "__main__":
    main(sys.argv[1:])
