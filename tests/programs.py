"""Outside programs that tests run."""

import os
import shutil

import pytest


def need(*programs):
    """Skip the test where one is missing. In CI it fails instead, so that no check is lost in silence."""
    if missing := [program for program in programs if shutil.which(program) is None]:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{', '.join(missing)} not on PATH; `make test` installs what the tests need")
