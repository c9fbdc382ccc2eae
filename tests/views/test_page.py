import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import labelgraph as lg
from labelgraph.views.explanation import explanation, explanation_text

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


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def show(self, graph, **options):
        lg.draw(graph, self.folder / "graph.html", **options)
        self.browser.get((self.folder / "graph.html").as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.browser.execute_script(script, selector)

    def wait(self, condition):
        return WebDriverWait(self.browser, 20, poll_frequency=0.02).until(lambda _: condition())

    def is_on(self, name):
        return self.wait(lambda: self.texts("h1") == [name])

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def search(self, query):
        self.find("#search").clear()
        self.find("#search").send_keys(query)
        return self.texts("#results b")

    def open(self, name):
        self.find("#search").send_keys(name, Keys.ENTER)
        self.is_on(name)

    def strike(self, section, name):
        self.browser.find_elements("css selector", f"{section} .strike")[self.texts(f"{section} a").index(name)].click()

    def reviewed(self, cli):
        """Download the review, and run the command that the page gives."""
        self.browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.folder)}
        )
        self.find("#download").click()
        self.wait((self.folder / "graph-review.json").exists)
        cli(*self.find("#command").text.split()[1:])
        return lg.load(self.folder / "graph-review.npz")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    browser.execute_script("localStorage.clear()")
    assert not browser.get_log("browser")


def test_search_ranks_names_as_people_type_them(page):
    page.show(lg.LabelGraph({"labels": ["Credit card", "Race car", "Car", "Pokémon", "BasketballDunk", "C", "C++"]}))
    assert page.search("car") == ["Car", "Race car", "Credit card"]
    assert page.search("pokemon") == ["Pokémon"]
    assert page.search("basketball dunk") == ["BasketballDunk"]
    assert page.search("c++")[0] == "C++"
    assert page.search("zebra") == [] and "Nothing matches" in page.find("#matches").text


def test_ids_are_found_by_word_synonym_and_gloss(page):
    page.show(lg.build(["n02012849", "n03126707", "n02958343"], levels=0))
    assert page.search("automobile") == page.search("n02958343") == ["car"]
    assert page.search("wading bird") == ["crane (n02012849)"]
    assert len(page.search("crane")) == 2 and "heavy objects" in page.texts("#results li")[1]
    page.press(Keys.DOWN, Keys.ENTER)
    assert page.is_on("crane (n03126707)")


def test_a_node_reads_as_in_inspect(page):
    graph = lg.load("multithumos")
    page.show(graph, label="BaseballPitch")
    facts, printed = explanation(graph, "BaseballPitch"), " ".join(explanation_text(graph, "BaseballPitch").split())
    assert page.texts("#concepts a") == facts["member_of"] and page.texts("#path a")[1:] == facts["path"]
    assert all(title in printed for title in page.texts(".edges h2"))
    rows = list(zip(*map(page.texts, (".edges a", ".edges .score", ".edges li .note")), strict=True))
    assert rows and all(" ".join(row) in printed for row in rows)
    assert len(page.texts("#picture path")) == len(page.texts("#picture a")) > 0


def test_filters_narrow_the_rows_and_follow_back_and_forward(page, pets):
    page.show(pets)
    Select(page.find("#reason")).select_by_visible_text("relatedness")
    assert page.texts("#view li a") == ["dog", "wolf", "car", "bus"]
    page.find("#score").send_keys(Keys.RIGHT)
    assert page.texts("#least") == ["0.80"] and page.texts("#view li a") == ["dog", "wolf"]
    page.open("cat")
    assert "The filters hide 1 edge" in page.find("#view").text and "No edges" not in page.find("#view").text
    page.find("#clear").click()
    assert page.texts(".edges a") == ["pet"]
    page.browser.back()
    assert page.is_on("graph") and page.find("#reason").get_attribute("value") == "relatedness"
    page.browser.forward()
    assert page.is_on("cat") and page.texts("#count") == ["12 edges"]
    page.browser.refresh()
    assert page.is_on("cat")


def test_a_downloaded_review_is_built_as_it_is(page, cli):
    graph = lg.build(
        ["oak", "maple", "birch", "shark", "trout", "salmon", "bass", "heron", "stork"], senses={"OAK": "oak.n.01"}
    )
    bass = graph.senses[graph.node("bass")]
    fish = explanation(graph, "trout")["member_of"][0]
    page.show(graph, label="bass")
    assert all(len(text.split()) > 2 for text in page.texts("#sense label"))  # each has its gloss
    page.find(f'[value="{bass.alternatives[0]}"]').click()
    page.open("oak")
    page.find('#sense [type="text"]').send_keys("oak.n.02", Keys.ENTER)
    page.open("trout")
    page.strike("#concepts", fish)
    page.open("heron")
    page.strike(".edges", "stork")
    reviewed = page.reviewed(cli)
    assert reviewed.labels == graph.labels
    assert explanation(reviewed, "bass")["sense"]["synsets"] == bass.alternatives[:1]
    assert explanation(reviewed, "oak")["sense"]["synsets"] == ("oak.n.02",)
    assert fish not in explanation(reviewed, "trout")["member_of"] and "trout" in explanation(graph, fish)["members"]
    assert "stork" not in [edge["node"] for edge in explanation(reviewed, "heron")["edges"]]


def test_one_of_two_namesakes_is_reviewed_alone(page, cli):
    page.show(lg.build(["crane", "heron", "stork", "crane"]), label="crane (labels 2)")
    page.find('#sense [type="text"]').send_keys("crane.n.04", Keys.ENTER)
    reviewed = page.reviewed(cli)
    assert [reviewed.senses[node].synsets for node in reviewed.label_nodes[[0, 3]]] == [
        ("crane.n.05",),
        ("crane.n.04",),
    ]


def test_a_compound_is_reviewed_by_keyboard_and_loses_a_modifier(page, cli):
    graph = lg.build(["BaseballPitch", "BasketballDunk", "TennisSwing", "GolfSwing"])
    node, sense = next((n, s) for n, s in graph.senses.items() if len(s.synsets) == 2 and s.alternatives)
    page.show(graph, label=graph.keys[node])
    printed = explanation_text(graph, graph.keys[node])
    for text in page.texts("#sense label > span"):
        assert text.startswith("none") or text.removeprefix("with ").partition(" (")[0].strip() in printed
    page.find(".modifier input").click()
    page.press("2")
    assert explanation(page.reviewed(cli), graph.keys[node])["sense"]["synsets"] == sense.alternatives[:1]


@pytest.mark.parametrize(
    ("section", "name", "struck", "left"),
    [
        ("#concepts", "pet", ["pet", "pet"], ["animal"]),
        (".edges", "pet", ["pet", "pet"], ["animal"]),
        (".edges", "animal", ["animal"], ["animal", "pet"]),  # a dog is still an animal, as a pet
    ],
)
def test_the_rows_show_what_a_strike_takes_with_it(page, cli, pets, section, name, struck, left):
    graph = pets.replace(edges=lg.Edges.join(pets.edges, lg.Edges(0, 4, reason=lg.Reason.TAXONOMY)))
    page.show(graph, label="dog")
    page.strike(section, name)
    assert page.texts('li:has([aria-pressed="true"]) a') == struck
    facts = explanation(page.reviewed(cli), "dog")
    assert facts["member_of"] == left and name not in [edge["node"] for edge in facts["edges"]]


def test_the_slider_steps_through_scores_of_any_scale(page):
    edges = lg.Edges(0, [1, 2, 3, 4], score=[0.051, 0.054, 0.3, 1e300], reason=lg.Reason.RELATEDNESS)
    page.show(lg.LabelGraph({"labels": list("abcde")}, edges), label="a")
    assert page.texts(".edges .score") == ["1.0e+300", "0.30", "0.054", "0.051"]
    page.find("#score").send_keys(Keys.RIGHT)
    assert page.texts(".edges a") == ["e", "d", "c"]
    page.find("#score").send_keys(Keys.END)
    assert page.texts(".edges a") == ["e"]


def test_odd_names_stay_text_in_the_page_and_its_review(page, cli):
    names = ["</script><script>document.title=1</script>", "<img src=x>", "<!--", "$script", "__proto__", "a&b #1"]
    graph = lg.LabelGraph({"2": ["<u>all"], "1": names}, lg.Edges(0, range(1, 7), reason=lg.Reason.TAXONOMY))
    page.show(graph)
    assert page.texts(".chips a") == names
    page.find(".chips li:last-child a").click()
    assert page.is_on("a&b #1")
    page.open("<img src=x>")
    page.strike(".edges", "<u>all")
    assert not page.texts("img, u")
    reviewed = page.reviewed(cli)
    assert reviewed.layers == graph.layers and reviewed.isolated_labels().tolist() == [2]


def test_the_queue_keeps_its_place(page):
    graph = lg.build("multithumos.txt")
    first, second = (graph.keys[node] for node in graph.doubts()[:2])
    page.show(graph)
    page.press("n")
    assert page.is_on(first)
    page.find("#sense .primary").click()
    assert page.is_on(second)
    page.browser.back()
    assert page.is_on(first) and page.texts("#place")[0].startswith("1 of")
    page.press("c")
    assert page.is_on(second)
    page.open("NoHuman")
    page.browser.refresh()
    assert page.texts("#place") == [f"2 of {len(graph.doubts())}"] and first in page.texts("#changes a")[0]
    page.find("#next").click()
    assert page.is_on(second)
    page.find("#changes button").click()
    assert not page.find("#download").is_enabled()


def test_a_large_graph_makes_few_elements_and_few_tab_stops(page):
    page.show(lg.from_taxonomy({f"group {g}": [f"label {g}.{n}" for n in range(700)] for g in range(30)}))
    assert len(page.texts("#view *")) < 500
    page.press("/", "group 29", Keys.ENTER)
    assert page.is_on("group 29") and len(page.texts('#view :is(a, button):not([tabindex="-1"])')) < 10
    page.press(Keys.TAB, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.is_on("label 29.2") and page.texts("#path a") == ["Whole graph", "group 29"]


def test_a_dark_phone(page):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    try:
        page.show(lg.load("multithumos"), label="BaseballPitch")
        assert page.browser.execute_script("return document.documentElement.scrollWidth") == 360
        assert page.find("#picture").size["width"] > 300 and page.find("h1").location["y"] < 350
        page.browser.execute_script("scrollTo(0, 900)")
        assert page.browser.execute_script("return document.elementFromPoint(30, 70).textContent") == "BaseballPitch"
        assert page.find("body").value_of_css_property("background-color") == "rgba(20, 23, 28, 1)"
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {})
