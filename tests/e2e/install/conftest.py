import os
import sys
from pathlib import Path

import pytest

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("browser", "fleet")]


def pytest_configure():
    if not os.environ.get("GPUBENCH_ISOLATED"):
        pytest.exit("These install into /usr, so run them with `make test-install`.")


@pytest.fixture(autouse=True)
def system():
    """A system with no gpubench and no service manager, whose changes are thrown away."""
    from system import mounted, throwaway

    with mounted("/run"), throwaway("/etc"), throwaway("/usr"), throwaway("/var"):
        yield
