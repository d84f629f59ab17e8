"""What holds in every view."""

import csv
import io
import re

import pytest
from pages import QUICK, enter_token, expect_state, press, rows, saved
from playwright.sync_api import expect
from servers import ROOT, Daemon, Proxy

# For each view of a daemon that has run SWEEP twice: its heading, and what it draws last.
VIEWS = {
    "": (None, ".jobs td"),
    "run": ("Run", ".card pre"),
    "jobs": ("Jobs", ".jobs td"),
    "jobs/1": ("Job 1: gemm", "canvas"),
    "results/1": ("cpu_loop: gemm m=n=k=16 f32", "canvas"),
    "history": ("History", "td"),
    "history/1": ("cpu_loop: gemm m=n=k=16 f32", "canvas"),
    "compare?a=1&b=2": ("Compare", ".whisker"),
}
SWEEP = dict(QUICK, n=[16, 32], variant="cpu_loop")
NOTE = (
    '=SUM(1+1)"><img src=x onerror="document.title=1"><script>document.title=1</script>'
    "</td><b>bold</b> \x1b[31m \u202e " + "W" * 300
)


def each_view(page, url, host):
    for path, (title, last) in VIEWS.items():
        page.goto(f"{url}#/{path}")
        expect(page).to_have_title(f"{title or host} · gpubench")
        expect(page.locator(last).first).to_be_visible()
        yield path


@pytest.fixture
def host(daemon):
    for _ in range(2):
        daemon.run(**SWEEP, note=NOTE)
    return daemon.ask("/v1/status")["host"]


def test_every_file_is_built_in_and_nothing_else_is_fetched(daemon, host, page):
    asked = set()
    page.on("request", lambda request: asked.add(request.url))
    policy = page.goto(daemon.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|\*|http", policy)
    list(each_view(page, daemon.url, host))
    assert all(url.startswith(daemon.url) for url in asked)
    for file in (ROOT / "web").rglob("*"):
        if file.suffix in (".js", ".css", ".svg"):
            assert daemon.url + file.relative_to(ROOT / "web").as_posix() in asked


def test_a_note_stays_text(daemon, host, page):
    for path in each_view(page, daemon.url, host):
        expect(page.locator("main :is(img, script, b)")).to_have_count(0)
        if path in ("", "jobs", "jobs/1"):
            assert page.locator(".note").first.text_content() == NOTE
    page.goto(daemon.url + "#/jobs/1")
    text = saved(page, page.get_by_role("button", name="CSV")).decode("utf-8-sig")
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(text)) for cell in row)
    assert "\x1b" not in text + page.locator("pre").text_content()


@pytest.mark.parametrize("width", [320, 700])
def test_no_view_is_wider_than_a_small_screen(daemon, host, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    for path in each_view(page, daemon.url, host):
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_the_theme_follows_the_system_until_chosen(daemon, host, page):
    light, dark = "rgb(244, 246, 249)", "rgb(15, 20, 27)"
    page.goto(daemon.url + "#/jobs/1")
    expect(page.locator("canvas").first).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    press(page, "Dark theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_job_can_be_run_by_keyboard_alone(daemon, page):
    page.goto(daemon.url + "#/run?workload=gemm&n=8&variant=cpu_loop&max_seconds=0.05")
    run = page.get_by_role("button", name="Run gemm")
    expect(run).to_be_visible()
    for _ in range(100):
        page.keyboard.press("Tab")
        if run.evaluate("button => button === document.activeElement"):
            break
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type(daemon.token + "\n")
    expect_state(page, "done")


def test_what_does_not_exist_is_said(daemon, page, expected_errors):
    expected_errors.append("status of 404")
    for path in "jobs/91", "results/92", "history/93", "compare?b=94&a=94":
        page.goto(f"{daemon.url}#/{path}")
        expect(page.locator("main").get_by_role("alert")).to_contain_text(path[-2:])
    page.goto(daemon.url + "#/nowhere")
    expect(page.locator("h1")).to_have_text("No such page")


def test_under_a_path_prefix(tmp_path, page, expected_errors):
    expected_errors.append("status of (401|502)")
    with Daemon(tmp_path, arguments=["--require-token"]) as daemon, Proxy(daemon) as proxy:
        daemon.run(**SWEEP)
        page.goto(proxy.url + "#/jobs/1")
        enter_token(page, daemon.token)
        expect(page.locator("pre")).to_contain_text(proxy.url + "v1/jobs")
        assert b"cpu_loop" in saved(page, page.get_by_role("button", name="CSV"))

        proxy.answers_to_lose = 2
        press(page, "Run again")
        expect(page).to_have_url(proxy.url + "#/jobs/2")
        expect_state(page, "done")
        assert proxy.answers_to_lose == 0 and len(daemon.ask("/v1/jobs")["items"]) == 2
        assert list(each_view(page, proxy.url, daemon.ask("/v1/status")["host"])) == list(VIEWS)
        page.close()


def test_a_lost_connection_shows_and_heals(daemon, host, page, expected_errors):
    expected_errors.append("net::ERR_(CONNECTION|EMPTY_RESPONSE)")
    lost = page.locator("#offline")
    with page.expect_request_finished(lambda request: request.url.endswith("healthz")):
        page.goto(daemon.url)
    expect(rows(page, "Recent jobs")).to_have_count(2)
    daemon.stop()
    expect(lost).to_be_visible()
    expect(rows(page, "Recent jobs")).to_have_count(2)
    daemon.start()
    daemon.run(**SWEEP)
    expect(rows(page, "Recent jobs")).to_have_count(3)
    expect(lost).to_be_hidden()

    page.get_by_role("link", name="Job 1").click()
    expect_state(page, "done")
    daemon.stop()
    expect(lost).to_be_visible()
    rows(page, "Results").get_by_role("link").first.click()
    daemon.start()
    expect(page.locator("h1")).to_contain_text("cpu_loop")
    expect(lost).to_be_hidden()
