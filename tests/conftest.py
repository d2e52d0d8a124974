import multiprocessing
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The reference data that lies beside the checkout."""
    if not (SHARED / "bifrost").is_dir():
        pytest.skip("the reference data (../shared) is not beside this checkout")
    return SHARED


def pytest_configure(config):
    if method := config.getoption("--start-method"):
        multiprocessing.set_start_method(method)


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX")


def pytest_addoption(parser):
    parser.addoption("--start-method", help="start workers so; Windows and macOS use spawn")
    parser.addoption(
        "--rewrite-expectations", action="store_true", help="record what golden cases give now"
    )


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    if config.getoption("--rewrite-expectations"):
        config.option.numprocesses = 0  # Cases share files, which two workers would both rewrite.
    return (yield)
