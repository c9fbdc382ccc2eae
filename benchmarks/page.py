"""The page of ImageNet-21k, built from its ids: the time to write, open and use it. Needs Chromium."""

import os
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import DATA, report
from selenium import webdriver

import labelgraph as lg

REPEATS = 5
TYPE = "byId('search').value = '{}'; showMatches()"
ACTIONS = {
    "index it, on the first search": "searchIndex = null; prepareSearch()",
    "search for one letter": TYPE.format("c"),
    "search for a word": TYPE.format("crane"),
    "open the node with the most edges": "replaceAddress({node: graph.keys[busiest]})",
    "change a filter on the whole graph": "replaceAddress({node: null, negative: 'no'})",
}
# Reading a height makes the browser lay the page out.
TIMED = """
const busiest = allNodes.reduce((best, node) => (edgesOf[node].length > edgesOf[best].length ? node : best));
const start = performance.now(); {}; document.body.offsetHeight; return performance.now() - start;
"""


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-background-networking", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def main():
    graph = lg.build(DATA / "labels/imagenet/imagenet21k_goog_synsets.txt")
    with TemporaryDirectory() as folder, chromium() as browser:
        page, start = Path(folder, "page.html"), time.process_time()
        lg.draw(graph, page)
        report(
            f"write {len(graph.edges):,} edges",
            f"{time.process_time() - start:.1f} CPU s, {page.stat().st_size / 1e6:.1f} MB",
        )
        browser.get(page.as_uri())
        loading = browser.execute_script("return performance.getEntriesByType('navigation')[0].duration")
        report("open it", f"{loading:.0f} ms")
        for action, script in ACTIONS.items():
            report(action, f"{median(browser.execute_script(TIMED.format(script)) for _ in range(REPEATS)):.0f} ms")


if __name__ == "__main__":
    main()
