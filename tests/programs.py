"""Outside programs that tests run."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
os.environ["PATH"] = f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"  # what `make test` installs locally


def need(*programs):
    """Skip the test where one is missing. In CI it fails instead, so that no check is lost in silence."""
    if missing := [program for program in programs if shutil.which(program) is None]:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{', '.join(missing)} not on PATH; `make test` installs what the tests need")
