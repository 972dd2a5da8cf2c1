"""Fixtures for the system tests. FLEETSTATE_BUILD names the build folder to test."""

import subprocess
import tempfile
from contextlib import ExitStack

import ganglia
import pytest
from daemons import BUILD, SOURCE, Collectd

__all__ = ["BUILD", "SOURCE"]


@pytest.fixture(scope="session")
def fleetstate():
    """Runs the command, checks its exit status and returns the finished process."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [BUILD / "fleetstate", *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def collectd():
    """Makes daemons.Collectd objects, and stops them after the test."""
    with ExitStack() as stack:

        def make(*arguments, **options):
            # pytest's own folders are too long for a socket's path.
            daemon = Collectd(stack.enter_context(tempfile.TemporaryDirectory()), *arguments, **options)
            stack.callback(daemon.stop)
            return daemon

        yield make


@pytest.fixture
def server():
    """Makes ganglia.Server objects, and stops them after the test."""
    with ExitStack() as stack:

        def make(*answers):
            made = ganglia.Server(*answers)
            stack.callback(made.stop)
            return made

        yield make


@pytest.fixture
def site():
    """A ganglia.Site. The test runs in its private network."""
    with ganglia.site() as made:
        yield made
