import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "browser"))


def pytest_configure():
    if not os.environ.get("GPUBENCH_ISOLATED"):
        pytest.exit("These use fixed ports and /etc/default, so run them with `make test-fleet`.")
