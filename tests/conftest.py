from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The reference data that lies beside the checkout."""
    if not (SHARED / "bifrost").is_dir():
        pytest.skip("the reference data (../shared) is not beside this checkout")
    return SHARED


def pytest_addoption(parser):
    parser.addoption(
        "--rewrite-expectations", action="store_true", help="record what golden cases give now"
    )


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    if config.getoption("--rewrite-expectations"):
        config.option.numprocesses = 0  # Cases share files, which two workers would both rewrite.
    return (yield)
