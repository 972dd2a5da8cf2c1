"""Fixtures for the system tests. FLEETSTATE_BUILD names the build folder to test."""

import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLEETSTATE_BUILD", SOURCE / "build")).resolve()


@pytest.fixture(scope="session")
def fleetstate():
    """Runs the command, checks its exit status and returns the finished process."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [BUILD / "fleetstate", *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == status, done.stderr
        return done

    return run
