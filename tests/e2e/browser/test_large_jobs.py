"""How the dashboard polls a job, and what it does once the job has been pruned."""

import contextlib
import sqlite3

from pages import QUICK, expect_state
from playwright.sync_api import expect


def test_a_running_job_is_polled_without_its_summary(daemon, page):
    daemon.ask("/v1/jobs", dict(QUICK, n=8, variant="long_call"))
    with page.expect_request(lambda request: "v1/jobs/1?" in request.url) as poll:
        page.goto(daemon.url + "#/jobs/1")
    daemon.steer("release", 1)
    assert "summary=false" in poll.value.url
    expect_state(page, "done")
    expect(page.get_by_role("region", name="Summary")).to_be_visible()


def test_the_csv_of_a_pruned_job_is_an_error(daemon, page, expected_errors):
    expected_errors.append("status of 404")
    daemon.run(**QUICK, n=8, variant="cpu_loop")
    page.goto(daemon.url + "#/jobs/1")
    expect_state(page, "done")
    with contextlib.closing(sqlite3.connect(daemon.database)) as database, database:
        database.execute("DELETE FROM jobs")
    page.get_by_role("button", name="↓ CSV").first.click()
    expect(page.get_by_text("there is no job 1")).to_be_visible()
