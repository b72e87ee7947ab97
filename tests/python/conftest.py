"""These tests use irc as pip installs it, away from the checkout. `make test-wheel` runs them."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def checkout():
    return CHECKOUT


@pytest.fixture(scope="session")
def wheel():
    (path,) = CHECKOUT.glob("build/*.whl")
    return path


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Installs into a new virtual environment, and gives its folder of commands."""

    def into_new_environment(*requirements):
        environment = tmp_path_factory.mktemp("environment")
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "-q", *requirements], check=True)
        return environment / "bin"

    return into_new_environment
