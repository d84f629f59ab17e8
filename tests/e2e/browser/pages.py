"""What the tests do with a page."""

import re
import shutil

import pytest
from playwright.sync_api import expect

SCALES = {"n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
QUICK = {"workload": "gemm", "max_seconds": 0.05}

CHART = """title => {
    const chart = Object.values(Chart.instances).find(
        (each) => each.canvas.isConnected && each.canvas.ariaLabel.startsWith(title));
    const plugin = (id) => chart.config.plugins?.find((each) => each.id === id)?.[id];
    const { left, top } = chart.canvas.getBoundingClientRect();
    return {
        scales: [chart.scales.x.type, chart.scales.y.type],
        range: [chart.scales.y.min, chart.scales.y.max],
        marks: plugin("marks"),
        level: plugin("level"),
        captions: plugin("captions"),
        legend: Object.fromEntries((chart.legend?.legendItems ?? []).map(({ text }, index) => {
            const box = chart.legend.legendHitBoxes[index];
            return [text, box && [left + box.left + 5, top + box.top + 5]];
        })),
        area: { top: top + chart.chartArea.top, bottom: top + chart.chartArea.bottom },
        datasets: chart.data.datasets.map((set, index) => ({
            label: set.label,
            color: set.borderColor ?? set.backgroundColor,
            data: set.data,
            dashed: set.borderDash?.length > 0,
            shown: chart.isDatasetVisible(index),
            pixels: chart.getDatasetMeta(index).data.map(({ x, y }) => [left + x, top + y]),
        })),
    };
}"""


def launch_chromium(playwright):
    path = shutil.which("chromium")
    assert path, "chromium is not installed; scripts/setup-tools ci installs it"
    return playwright.chromium.launch(executable_path=path)


def chart(page, title):
    """What the chart with this title has drawn."""
    page.locator(f"canvas[aria-label^='{title}']").scroll_into_view_if_needed()
    return page.evaluate(CHART, title)


def rows(page, table):
    return page.get_by_role("region", name=table, exact=True).locator("tbody tr")


def figure(text):
    number, prefix = re.search(r"([\d.]+) ([nµmkMGT]?)(?:s|FLOP/s|B/s)", text).groups()
    return pytest.approx(float(number) * SCALES[prefix], rel=0.0051)


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def enter_token(page, token):
    page.get_by_role("dialog").get_by_label("Token", exact=True).fill(token)
    press(page, "Continue")


def expect_state(page, state):
    expect(page.locator(".heading .badge").first).to_have_text(state)


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()
