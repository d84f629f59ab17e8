"""Prints how long the overview and a long history take to draw. Run it on an idle machine."""

import statistics
import tempfile
from pathlib import Path

import long_history
from pages import launch_chromium
from playwright.sync_api import sync_playwright
from servers import Daemon

LOADS = 11
# A new window loads Chromium's own interface, which would take the processor from the page.
WINDOW_OPENING_MS = 1000

# From the start of navigation until the frame that holds the element has been painted.
STOPWATCH = """window.drawn = new Promise((resolve) => {
    const look = () => document.querySelector("SELECTOR")
        ? setTimeout(() => resolve(performance.now() / 1000))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
});"""


def seconds_to_draw(browser, url, selector):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(STOPWATCH.replace("SELECTOR", selector))
        page.wait_for_timeout(WINDOW_OPENING_MS)
        page.goto(url, wait_until="commit")
        return page.evaluate("window.drawn")


def main():
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "gpubenchd") as daemon:
        series = long_history.plant(daemon)["series"]
        views = {"overview": ("", ".jobs td"), "history": (f"#/history/{series}", "canvas[width]")}
        with sync_playwright() as playwright:
            browser = launch_chromium(playwright)
            for name, (path, mark) in views.items():
                times = [seconds_to_draw(browser, daemon.url + path, mark) for _ in range(LOADS)]
                print(f"{name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


if __name__ == "__main__":
    main()
