"""What each view shows, held against what the API says."""

import csv
import io
import re
import struct

import long_history
import pytest
from pages import QUICK, chart, figure, press, rows, saved, tile
from playwright.sync_api import expect

SWEEP = dict(QUICK, n=[16, 32, 64], variant=["cpu_loop", "openblas"])


def test_overview(gpu_daemon, page):
    gpu_daemon.run(**QUICK, n=256, variant=["openblas", "cuda_tiled"], cache="cold", note="first")
    devices = gpu_daemon.ask("/v1/status")["devices"]
    page.goto(gpu_daemon.url)
    expect(rows(page, "Recent jobs")).to_contain_text([re.compile("gemm.*first.*done")])
    assert [device["kind"] for device in devices] == ["gpu", "cpu"]
    for device in devices:
        (headline,) = device["headlines"]
        card = page.locator(".card:not(.health)", has_text=device["name"])
        assert headline["rate"] * 1e9 == figure(card.locator(".figure").inner_text())
        if device["kind"] == "gpu":
            assert headline["peak"] * 1e9 == figure(card.locator("strong").inner_text())
    gpu_daemon.run(**QUICK, n=8, variant="cpu_loop", note="second")
    expect(rows(page, "Recent jobs")).to_contain_text(["second", "first"])


def test_job_charts(daemon, page):
    job = daemon.run(**SWEEP)
    page.goto(daemon.url + "#/jobs/1")
    expect(page.get_by_label("Summary")).to_contain_text(job["summary"]["sentences"][0])
    rate, time = chart(page, "Rate."), chart(page, "Time per run")
    assert rate["scales"] == time["scales"] == ["logarithmic", "logarithmic"]
    assert [line["label"] for line in rate["datasets"]] == SWEEP["variant"]
    for rates, times in zip(rate["datasets"], time["datasets"]):
        results = [result for result in job["results"] if result["variant"] == rates["label"]]
        assert [point["x"] for point in rates["data"]] == SWEEP["n"]
        assert [p["y"] for p in rates["data"]] == pytest.approx([r["gflops"] for r in results])
        medians = [result["seconds"]["median"] for result in results]
        assert [point["y"] for point in times["data"]] == pytest.approx(medians)

    loop, blas = chart(page, "Rate.")["datasets"]
    assert loop["color"] != blas["color"]
    page.mouse.click(*blas["pixels"][2])
    expect(page.locator("h1")).to_have_text(re.compile("openblas.*: gemm m=n=k=64 f32"))
    assert chart(page, "Samples in order")["datasets"][0]["color"] == blas["color"]


def test_job_table_sorts_and_filters(daemon, page):
    results = daemon.run(**SWEEP)["results"]
    page.goto(daemon.url + "#/jobs/1")
    press(page, "Time")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-sort=descending]")).to_have_text("Time")
    results.sort(key=lambda result: -result["seconds"]["median"])
    expect(rows(page, "Results")).to_have_count(len(results))
    for row, result in zip(rows(page, "Results").all(), results):
        cells = row.locator("td").all_inner_texts()
        assert result["seconds"]["median"] == figure(cells[2])
        assert result["gflops"] * 1e9 == figure(cells[3])
    titles = page.get_by_role("columnheader").all_inner_texts()
    assert "Speed-up" in titles and "With copies" not in titles
    page.get_by_label("Filter the results").fill("OpenBLAS k=32")
    expect(rows(page, "Results")).to_have_count(1)


def test_a_cpu_job_shows_its_answer_and_its_own_processor(daemon, page):
    sentences = daemon.run(**QUICK, n=8, variant="cpu_loop")["summary"]["sentences"]
    with daemon.stopped_database() as database:
        database.execute(
            "UPDATE results SET document = json_set(document, '$.environment.cpu', 'An older one')"
        )
    page.goto(daemon.url + "#/jobs/1")
    expect(page.get_by_label("Summary").get_by_text(sentences[1])).to_be_visible()
    page.goto(daemon.url + "#/results/1")
    expect(page.get_by_text("An older one ·")).to_be_visible()


def test_job_downloads(daemon, page):
    results = daemon.run(**SWEEP)["results"]
    daemon.run(**QUICK, n=8, variant="cpu_loop")
    page.goto(daemon.url + "#/jobs/1")
    text = saved(page, page.get_by_role("button", name="CSV")).decode("utf-8-sig")
    ids = [int(row["id"]) for row in csv.DictReader(io.StringIO(text))]
    assert ids == [result["id"] for result in results]
    buttons = page.get_by_role("button", name="Save as PNG").all()
    assert len(buttons) == page.locator("canvas").count() == 3
    for button in buttons:
        image = saved(page, button)
        assert image[1:4] == b"PNG" and struct.unpack(">I", image[16:20]) == (2280,)
        assert len(image) > 40_000, "a blank image is smaller"


def test_the_crossover_and_the_copies(gpu_daemon, page):
    results = gpu_daemon.run(**dict(SWEEP, variant=["openblas", "cuda_tiled"]))["results"]
    with gpu_daemon.stopped_database() as database:
        for race, size in ("compute", 32), ("end_to_end", 64):
            database.execute(
                "UPDATE job_texts SET summary ="
                " json_set(summary, ?, json_object('outcome', 'from', 'size', ?))",
                [f"$.sweeps[0].crossovers[0].{race}", size],
            )
    page.goto(gpu_daemon.url + "#/jobs/1")
    assert [mark["x"] for mark in chart(page, "Rate, compute alone")["marks"]] == [32]
    assert [mark["x"] for mark in chart(page, "Time, end to end")["marks"]] == [64]
    press(page, "compute")
    assert [mark["x"] for mark in chart(page, "Time per run")["marks"]] == [32]

    page.get_by_label("Problem", exact=True).last.select_option(label="32")
    (result,) = (r for r in results if r["variant"] == "cuda_tiled" and r["params"]["n"] == 32)
    bars = {bar["label"]: bar["data"][0]["x"] for bar in chart(page, "Upload")["datasets"]}
    assert bars["Upload"] == result["phases"]["upload"]
    assert bars["Compute"] == result["seconds"]["median"]
    assert bars["Download"] == result["phases"]["download"]


def test_a_variant_has_one_legend_entry_for_all_its_lines(gpu_daemon, page):
    variants = ["openblas", "cuda_tiled"]
    gpu_daemon.run(**dict(SWEEP, variant=variants), memory=["pinned", "pageable"])
    page.goto(gpu_daemon.url + "#/jobs/1")
    drawn = chart(page, "Time, end to end")
    assert list(drawn["legend"]) == variants
    assert [line["dashed"] for line in drawn["datasets"]] == [False, False, True]
    expect(page.locator("figcaption").first).to_contain_text("Dashed: pageable memory")
    page.mouse.click(*drawn["legend"]["cuda_tiled"])
    page.evaluate("new Promise(requestAnimationFrame)")
    lines = chart(page, "Time, end to end")["datasets"]
    assert [line["shown"] for line in lines] == [True, False, False]


def test_wrong_and_skipped_results_show_reasons_and_no_speed(daemon, page):
    job = daemon.run(**QUICK, n=32, variant=["cpu_loop", "cublas", "wrong_last"])
    by_status = {result["status"]: result for result in job["results"]}
    page.goto(daemon.url + "#/jobs/1")
    expect(page.locator(".heading .badge")).to_have_text(["failed", "1 wrong", "1 skipped"])
    expect(rows(page, "Results").first).to_contain_text("wrong_last")
    assert [name for name, _ in chart(page, "Rate")["captions"]] == ["cpu_loop"]
    for status in "wrong", "skipped":
        row = rows(page, "Results").filter(has_text=by_status[status]["variant"])
        expect(row).to_contain_text(f"{status} {by_status[status]['reason']}")
        expect(row.locator(".number")).to_have_count(0)
        row.get_by_role("link").click()
        expect(page.locator("main .notice").first).to_contain_text(by_status[status]["reason"])
        expect(page.locator(".tile, canvas")).to_have_count(0)
        page.go_back()


def test_a_rate_in_cache_says_so(daemon, page):
    daemon.run(**dict(QUICK, workload="vector_add"), n=1024, variant="cpu_loop")
    for path in "jobs/1", "results/1", "history", "history/1":
        page.goto(f"{daemon.url}#/{path}")
        expect(page.locator("main")).to_contain_text("B/s in cache")
        assert not re.search("B/s(?! (in|from) cache)", page.locator("main").inner_text())


def test_result(gpu_daemon, page):
    gpu_daemon.steer("throttle_reasons", 0x40)
    gpu_daemon.run(**QUICK, n=32, variant="cuda_tiled")
    result = gpu_daemon.ask("/v1/results/1")
    page.goto(gpu_daemon.url + "#/results/1")
    assert result["seconds"]["median"] == figure(tile(page, "Time per run").inner_text())
    assert [p["y"] for p in chart(page, "Samples")["datasets"][0]["data"]] == result["samples"]
    bins = chart(page, "Distribution")["datasets"][0]["data"]
    assert sum(each["y"] for each in bins) == len(result["samples"])
    (reason,) = result["telemetry"]["throttle_reasons"]
    for text in (
        "The GPU lowered its clock",
        reason.replace("_", " "),
        f"{result['telemetry']['sm_clock_mhz']} MHz",
        result["environment"]["driver"],
        "relative error",
    ):
        expect(page.locator("main")).to_contain_text(text)
    page.get_by_role("link", name="History of this series").click()
    (hollow,) = chart(page, "Rate")["datasets"][2]["data"]
    assert "throttled" in hollow["tip"]


def test_an_emulated_result_says_how_and_names_its_peak(daemon, page):
    daemon.run(**QUICK, n=32, variant="cpu_loop")
    with daemon.stopped_database() as database:
        database.execute(
            "UPDATE results SET document = json_set(document, '$.flags', json_array('emulated'),"
            " '$.unit', 'tensor_16_third', '$.peak_fraction', 0.5)"
        )
    page.goto(daemon.url + "#/results/1")
    expect(page.locator("main .notice")).to_contain_text(
        "emulated Each product is built from three"
    )
    expect(tile(page, "Rate")).to_contain_text("50% of the Emulated FP32 peak")


def test_a_long_history_keeps_its_dips(daemon, page):
    first = long_history.plant(daemon)
    page.goto(daemon.url + "#/history")
    rows(page, "Series").get_by_role("link").click()
    expect(tile(page, "Results")).to_contain_text("100,000")
    assert first["gflops"] * 1e9 / 2 == figure(tile(page, "Slowest").inner_text())
    expect(rows(page, "Changes")).to_contain_text(["OpenBLAS 9.9"])
    drawn = chart(page, "Rate")
    line, crosses, _ = drawn["datasets"]
    assert drawn["level"] is None
    assert len(line["data"]) <= 1000
    dips = {p["result"]: first["gflops"] / p["y"] for p in line["data"]}
    assert {at: dip for at, dip in dips.items() if dip > 1.02} == pytest.approx(long_history.DIPS)
    assert all(drawn["area"]["top"] <= y <= drawn["area"]["bottom"] for _, y in line["pixels"])
    assert [point["result"] for point in crosses["data"]] == [long_history.WRONG]
    assert [mark["label"] for mark in drawn["marks"]] == ["library OpenBLAS 9.9"]
    press(page, "day")
    expect(tile(page, "Results")).to_contain_text(re.compile(r"Results28\d"))


def test_compare_without_rounds_claims_nothing(daemon, page):
    daemon.run(**QUICK, n=[16, 32], variant="cpu_loop")
    daemon.run(**QUICK, n=[32, 64], variant="cpu_loop")
    page.goto(daemon.url + "#/jobs/2")
    page.get_by_role("main").get_by_role("link", name="Compare").click()
    expect(page).to_have_url(re.compile(r"compare\?b=2&a=1$"))
    expect(rows(page, "Ratios")).to_contain_text(["inconclusive"])
    expect(page.locator(".footnotes")).to_contain_text("run the jobs with rounds")
    expect(rows(page, "Not compared")).to_contain_text(["missing", "missing"])


def test_compare_shows_a_slowdown_either_way_round(daemon, page):
    for _ in range(2):
        daemon.run(**QUICK, n=32, variant="cpu_loop", rounds=4)
    with daemon.stopped_database() as database:
        database.execute("UPDATE results SET seconds = job * (1 + id % 4 / 1e3)")
        database.execute(
            "UPDATE results SET document = json_set(document, '$.seconds.median', seconds,"
            " '$.seconds.ci95', json_array(seconds, seconds))"
        )
    page.goto(daemon.url + "#/compare?a=1&b=2")
    expect(rows(page, "Ratios")).to_contain_text([re.compile(r"0\.500×0\.49\d to 0\.50\dslower")])
    page.get_by_role("link", name="Swap").click()
    expect(rows(page, "Ratios")).to_contain_text([re.compile(r"2\.000×.*faster")])


def test_the_list_of_jobs_pages_and_filters(daemon, page):
    daemon.run(**QUICK, n=8, variant="wrong_last")
    for _ in range(50):
        daemon.run(workload="gemm", max_seconds=0.001, n=1, variant="cpu_loop")
    page.goto(daemon.url + "#/jobs")
    expect(rows(page, "Jobs")).to_have_count(50)
    page.get_by_role("link", name="Older jobs").click()
    expect(rows(page, "Jobs")).to_have_text([re.compile("failed")])
    press(page, "cancelled")
    expect(page.get_by_text("Nothing to show")).to_be_visible()
