"""Lock files that tell whether a process still runs.

A process inherits its lock, and the kernel lets go of it when the process ends. So, unlike a recorded pid, a lock
cannot come to mean some other process after a crash or a reboot.
"""

import fcntl
from pathlib import Path
from typing import BinaryIO


def take(path: Path) -> BinaryIO:
    """The open, locked file, to hand to a child. Raises BlockingIOError where another process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise
    return file


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
