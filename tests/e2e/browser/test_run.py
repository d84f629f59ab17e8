"""Starting, following and cancelling jobs."""

import os
import re
import subprocess

from pages import QUICK, enter_token, expect_state, press, rows
from playwright.sync_api import expect


def test_an_empty_overview_runs_the_tour(daemon, page):
    page.goto(daemon.url)
    trouble = daemon.ask("/v1/status")["gpu_trouble"]["detail"]
    expect(page.get_by_text(trouble)).to_have_count(1)
    expect(page.get_by_label("Health")).to_have_text("Healthunknown" + trouble)
    press(page, "Run the tour")
    press(page, "Not now")
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("v1/status"))
    expect(page.locator("main").get_by_role("alert")).to_contain_text("needs the daemon's token")
    press(page, "Run the tour")
    enter_token(page, daemon.token)
    expect(page.locator("h1")).to_have_text("Job 1: tour suite")
    expect_state(page, "done")
    expect(page.get_by_label("Summary")).to_contain_text("No GPU was measured")
    page.get_by_role("link", name="Overview").click()
    expect(rows(page, "Recent jobs")).to_contain_text(["tour suite"])
    expect(page.get_by_role("button", name="Run the tour")).to_have_count(0)


def test_the_form_follows_the_catalog(daemon, page):
    catalog = daemon.ask("/v1/catalog")
    page.goto(daemon.url + "#/run")
    expect(page.locator(".suite h3")).to_have_text([suite["name"] for suite in catalog["suites"]])
    for workload in catalog["workloads"]:
        press(page, workload["name"])
        expect(page.locator("fieldset .notice")).to_have_count(0)
        for param in workload["params"]:
            expect(page.locator(f"input[name={param['name']}]").first).to_be_attached()
        for variant in workload["variants"]:
            chip = page.locator(f"input[name=variant][value={variant['name']}]")
            expect(chip).to_be_enabled(enabled=variant["available"])
            if not variant["available"]:
                expect(page.locator("main form")).to_contain_text(variant["reason"])


def test_the_form_says_what_it_cannot_take(daemon, page):
    page.goto(daemon.url + "#/run?workload=fft&variant=cufft,fftw&dtype=f128")
    expect(page.locator("fieldset .notice")).to_have_text(
        [re.compile(": cufft$"), re.compile(": f128$")]
    )


def test_the_form_and_its_curl_command_send_the_same_job(daemon, page):
    note = 'it\'s $HOME `id` "quoted" \\ é \u202e'
    page.goto(daemon.url + "#/run")
    page.locator("[name=n]").fill("16, 24 32")
    page.locator("[value=cpu_loop][name=variant]").check()
    page.get_by_label("f64").check()
    page.get_by_text("More settings").click()
    page.locator("[name=max_seconds]").fill("0.05")
    page.locator("[name=note]").fill(note)
    page.keyboard.press("Tab")
    page.reload()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy")
    expect(page.get_by_text("Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    press(page, "Run gemm")
    enter_token(page, daemon.token)
    expect_state(page, "done")

    environment = {**os.environ, "GPUBENCH_TOKEN_FILE": str(daemon.token_file)}
    subprocess.run(["sh", "-c", command], env=environment, check=True, capture_output=True)
    expected = dict(QUICK, dtype=["f32", "f64"], variant="cpu_loop", note=note)
    expected.update(n=["16", "24", "32"], max_seconds="0.05")
    assert daemon.ask("/v1/jobs/1")["request"] == daemon.ask("/v1/jobs/2")["request"] == expected
    assert daemon.token not in command and "\u202e" not in command


def test_bad_input_is_explained_and_kept(daemon, page, expected_errors):
    expected_errors.append("status of 422")
    page.goto(daemon.url + "#/run")
    size = page.locator("[name=n]")
    size.fill("many")
    press(page, "Run gemm")
    enter_token(page, daemon.token)
    expect(page.locator("main").get_by_role("alert")).to_contain_text("many")
    expect(size).to_have_value("many")
    assert daemon.ask("/v1/jobs")["items"] == []


def test_the_token_is_asked_for_once(daemon, page, expected_errors):
    expected_errors.append("status of 401")
    daemon.run(**QUICK, n=8, variant="cpu_loop")
    page.goto(daemon.url + "#/jobs/1")
    press(page, "Run again")
    enter_token(page, "mistyped")
    expect(page.locator("#token-refusal")).to_be_visible()
    enter_token(page, f" {daemon.token} ")
    expect(page).to_have_url(re.compile("#/jobs/2$"))
    page.reload()
    press(page, "Run again")
    expect(page).to_have_url(re.compile("#/jobs/3$"))
    press(page, "Forget the token")
    assert page.evaluate("localStorage.length") == 0


def test_progress_the_queue_and_cancelling(daemon, page):
    steps = [dict(QUICK, n=8, variant=variant) for variant in ("cpu_loop", "long_call")]
    daemon.ask("/v1/jobs", {"steps": steps})
    daemon.ask("/v1/jobs", dict(QUICK, n=[8, 16], variant="cpu_loop"))
    page.goto(daemon.url)
    expect(rows(page, "Queue")).to_contain_text(["running", "queued"])
    page.get_by_role("link", name="Job 1").click()
    expect(page.get_by_text("1 of 2 results")).to_be_visible()
    expect(rows(page, "Results")).to_contain_text(["cpu_loop"])
    with page.expect_response(re.compile("/cancel")):
        press(page, "Cancel")
        enter_token(page, daemon.token)
    daemon.steer("release", 1)
    expect_state(page, "cancelled")
    expect(rows(page, "Results").first).to_contain_text("cpu_loop")
