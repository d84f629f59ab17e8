"""The daemon's verdicts on a make-believe GPU, and its baselines, as the page shows them."""

import re

import pytest
from pages import chart, enter_token, expect_state, figure, press, rows, tile
from playwright.sync_api import expect

CHECKS = "Checks of GPU 0"


@pytest.fixture
def steering():
    return {"paced": 1}


def verdict(page, index=0):
    return page.get_by_role("group", name=f"Health of GPU {index}")


def expect_status(page, status, index=0):
    expect(verdict(page, index).locator(".badge").first).to_have_text(status)


def next_poll(page):
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("v1/status"))


def test_a_first_check_and_its_ageing(gpu_daemon, page):
    page.goto(gpu_daemon.url)
    expect(page.locator("main .card").first).to_have_attribute("aria-label", "Health")
    expect_status(page, "unknown")
    expect(verdict(page)).to_contain_text("never measured")
    press(page, "Check now")
    enter_token(page, gpu_daemon.token)
    expect_state(page, "done")

    page.get_by_role("link", name="Overview").click()
    expect_status(page, "ok")
    expect(verdict(page).get_by_role("link", name="checked")).to_have_attribute("href", "#/jobs/1")
    expect(rows(page, CHECKS).first).to_contain_text("1 of 5 runs")
    expect(rows(page, CHECKS).first).not_to_contain_text("%")
    verdict(page).locator("summary").click()
    next_poll(page)
    expect(rows(page, CHECKS).first).to_be_hidden()

    page.goto("about:blank")
    with gpu_daemon.stopped_database() as database:
        database.execute("UPDATE verdicts SET at = at - 3 * 86400000")
    page.goto(gpu_daemon.url)
    expect_status(page, "unknown")
    expect(verdict(page)).to_contain_text(re.compile("checked 3 days ago.*it was okEarlier checks"))
    expect(rows(page, CHECKS).first).to_be_hidden()


def test_a_loss_shows_against_the_baseline(gpu_daemon, page):
    gpu_daemon.run(suite="health", rounds=5)
    page.goto(gpu_daemon.url)
    expect_status(page, "ok")
    gpu_daemon.steer("slowdown", 0.25)
    gpu_daemon.run(suite="health")
    expect_status(page, "degraded")
    (gpu,) = gpu_daemon.ask("/v1/status")["health"]["gpus"]
    assert gpu["reason"] == "GPU 0: " + verdict(page).locator(".reason").inner_text()
    expect(rows(page, CHECKS)).to_contain_text([check["name"] for check in gpu["checks"]])

    slow = next(check for check in gpu["checks"] if check["status"] == "degraded")
    row = rows(page, CHECKS).nth(gpu["checks"].index(slow))
    name, rate, baseline, change, allowed, floor, _ = row.locator("td").all_inner_texts()
    assert name.endswith("degraded")
    assert [slow[key] * 1e9 for key in ("rate", "baseline", "floor")] == [
        figure(text) for text in (rate, baseline, floor)
    ]
    assert (change, allowed) == ("−20.0%", "2%")
    expect(verdict(page)).not_to_contain_text("can explain it")
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    expect(row.get_by_role("link").last).to_have_attribute("href", f"#/results/{slow['result']}")
    row.get_by_role("link").first.click()
    assert slow["baseline"] * 1e9 == figure(tile(page, "Baseline").inner_text())
    expect(tile(page, "Latest")).to_contain_text("−20.0% from the baseline")
    assert chart(page, "Rate")["level"]["y"] == pytest.approx(slow["baseline"])

    # The baseline stays in sight when the runs that made it are out of the range.
    page.goto("about:blank")
    with gpu_daemon.stopped_database() as database:
        database.execute("UPDATE results SET at = 1, watermark = 1 WHERE job = 1")
    page.goto(f"{gpu_daemon.url}#/history/{slow['series']}?range=day")
    drawn = chart(page, "Rate")
    assert max(point["y"] for point in drawn["datasets"][0]["data"]) < 0.9 * slow["baseline"]
    assert drawn["range"][0] < slow["baseline"] < drawn["range"][1]


@pytest.mark.parametrize("steering", [{"paced": 1, "cards": 2, "ecc_errors": 3}])
def test_a_fault_and_a_hold_show_on_their_own_gpus(gpu_daemon, page, expected_errors):
    expected_errors.append("net::ERR_(CONNECTION|EMPTY_RESPONSE)")  # a hold restarts the daemon
    gpu_daemon.run(suite="health")
    page.goto(gpu_daemon.url)
    expect(page.locator(".health .badge").first).to_have_text("failed")
    expect_status(page, "failed", 0)
    expect_status(page, "ok", 1)
    expect(verdict(page, 0).get_by_text("Uncorrected ECC errors: 3.")).to_be_visible()
    expect(verdict(page, 1).locator("table")).to_be_hidden()

    gpu_daemon.ask("/v1/holds/slurm-41", {"devices": "1"}, "PUT")
    expect(verdict(page, 1)).to_contain_text("Held by slurm-41 until it is released")
    expect(verdict(page, 0)).not_to_contain_text("slurm-41")
    gpu_daemon.ask("/v1/holds/everything", {"ttl_seconds": 3600}, "PUT")
    expect(verdict(page, 0)).to_contain_text(re.compile(r"Held by everything until \w+ \d"))
    expect(page.get_by_role("button", name="Check now")).to_have_count(0)
    for name in "slurm-41", "everything":
        gpu_daemon.ask(f"/v1/holds/{name}", method="DELETE")
    expect(page.locator(".health")).not_to_contain_text(re.compile("[Hh]eld"))
