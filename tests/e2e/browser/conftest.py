import re

import pytest
from pages import launch_chromium
from playwright.sync_api import expect, sync_playwright
from servers import BUILD, PATIENCE_SECONDS, Daemon

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def expected_errors():
    """Patterns for the console lines that a test provokes: Chromium logs each failed request."""
    return []


@pytest.fixture
def page(browser, expected_errors):
    """A page whose console must stay free of errors and warnings, those of the CSP included."""
    context = browser.new_context(locale="en-US", viewport={"width": 1280, "height": 900})
    page = context.new_page()
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    lines = []
    page.on("console", lambda line: line.type in ("error", "warning") and lines.append(line.text))
    page.on("pageerror", lambda error: lines.append(error.stack))
    yield page
    seen = list(lines)
    context.close()
    assert [line for line in seen if not any(re.search(p, line) for p in expected_errors)] == []


# pytest ends fixtures in reverse order: a test names its daemon before `page`, to outlive it.
@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as daemon:
        yield daemon


@pytest.fixture
def steering():
    """What the make-believe GPU starts with: see tests/fakes/cuda/standin.h."""
    return {}


@pytest.fixture
def gpu_daemon(tmp_path, steering):
    """With a make-believe GPU."""
    if not (BUILD / "tests/gpubenchd-fake").exists():
        pytest.skip("the stand-in GPU needs a build with CUDA")
    daemon = Daemon(tmp_path, "tests/gpubenchd-fake")
    for name, value in steering.items():
        daemon.steer(name, value)
    with daemon:
        yield daemon
