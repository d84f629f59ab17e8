"""Sizes in the form, as people type them."""

from __future__ import annotations

import pytest
from pages import enter_token, expect_state, press
from playwright.sync_api import Page, expect
from servers import Daemon


def submit_form(daemon: Daemon, page: Page, workload: str, name: str, text: str) -> None:
    variant = "fftw" if workload == "fft" else ""
    page.goto(f"{daemon.url}#/run?workload={workload}&variant={variant}&max_seconds=0.001")
    page.locator(f"[name={name}]").fill(text)
    press(page, f"Run {workload}")
    enter_token(page, daemon.token)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("n", " 64,128, ", [64, 128]),
        ("n", "8, 192", [8, 192]),
        ("n", "8\u202f192", [8192]),
        ("shape", "64 x 64, 16x8", ["64x64", "16x8"]),
        ("shape", "(16, 8)", ["16x8"]),
    ],
)
def test_unambiguous_sizes_are_run(
    daemon: Daemon, page: Page, name: str, text: str, expected: list[int | str]
) -> None:
    submit_form(daemon, page, "fft", name, text)
    expect_state(page, "done")
    assert [result["params"][name] for result in daemon.ask("/v1/jobs/1")["results"]] == expected


@pytest.mark.parametrize(
    ("workload", "name", "text", "advice"),
    [
        ("fft", "n", "8,192", '"8192" for one value, or "8, 192" for a list'),
        ("fft", "n", "65 536", '"65536" for one value, or "65, 536" for a list'),
        ("fft", "n", "100.000", '"100000" if the dot separates thousands'),
        ("fft", "shape", "31, 29, 30", "shape=31x29x30"),
        ("transfer", "bytes", "1,5MB", '"1.5MB" or "1B, 5MB"'),
    ],
)
def test_ambiguous_sizes_are_refused_and_kept(
    daemon: Daemon,
    page: Page,
    expected_errors: list[str],
    workload: str,
    name: str,
    text: str,
    advice: str,
) -> None:
    expected_errors.append("status of 422")
    submit_form(daemon, page, workload, name, text)
    expect(page.locator("main").get_by_role("alert")).to_contain_text(advice)
    expect(page.locator(f"[name={name}]")).to_have_value(text)
    assert daemon.ask("/v1/jobs")["items"] == []
