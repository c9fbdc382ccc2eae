import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import labelgraph as lg

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "window-size=1400,900", *["no-sandbox"] * is_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    """Open a graph's page, and give a function that finds its elements."""

    def opened(graph):
        lg.draw(graph, tmp_path / "graph.html")
        browser.get((tmp_path / "graph.html").as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield opened
    assert not browser.get_log("browser")


def test_search_and_click_explain_a_label(show):
    find = show(lg.load("multithumos"))
    find("#search")[0].send_keys("dunk")
    [dunk] = find(".node")
    dunk.click()
    details = find("#details")[0].text
    assert all(part in details for part in ("dunk.n.01", "basketball shot", "confidence", "hypernym", "sibling"))
    assert int(find("#lines")[0].get_attribute("data-drawn")) == len(find("#details td button"))
    Select(find("#show")[0]).select_by_value("isolated")
    assert [node.text for node in find(".node.isolated")] == ["NoHuman"]


def test_filters(show, pets):
    find = show(pets)
    find("#negative")[0].click()
    assert find("#lines")[0].get_attribute("data-drawn") == "9"
    Select(find("#reason")[0]).select_by_visible_text("relatedness")
    assert find("#count")[0].text == "2 edges"
    find("#score")[0].send_keys(Keys.END)
    assert find("#count")[0].text == "0 edges"


def test_label_text_stays_text(show):
    names = ["</script><script>document.title=1</script>", "<img src=x>", "<!--", "/*script*/"]
    find = show(lg.LabelGraph({"<b>labels": names}))
    assert [node.text for node in find(".node")] == names
    assert not find("img, b")


def test_a_large_graph_makes_few_elements(show):
    find = show(lg.from_taxonomy({f"group {g}": [f"label {g}.{n}" for n in range(22)] for g in range(1000)}))
    assert len(find(".node")) < 100
    find("#search")[0].send_keys("label 999.21", Keys.ENTER)
    assert [node.text for node in find(".node")] == ["group 999", "label 999.21"]
