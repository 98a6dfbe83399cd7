"""What a reader can do on the page."""

from itertools import combinations, product

import pytest
from pytest import approx

from bayesnet import BayesianNetwork, example, load
from tests.drawing.test_pictures import MARKUP
from tests.shared import SHARED, needs_shared

BOXES = """(cards) => cards.map((card) => {
    const { left, top, right, bottom } = card.getBoundingClientRect();
    return [left, top, right, bottom];
})"""


def heat():
    net = BayesianNetwork().add("Fan", states=["on", "off"], table=[0.5, 0.5])
    return net.add(
        "Heat",
        parents="Fan",
        bins=[60, 80],
        range=[20, 120],
        closed="left",
        unit="°C",
        table=[[0.8, 0.15, 0.05], [0.2, 0.35, 0.45]],
    )


def boxes(reader):
    return reader.tab.eval_on_selector_all(".card", BOXES)


def test_a_click_observes_and_another_retracts(visit):
    reader = visit(example("sprinkler"))
    wet = reader.button("GrassWet = yes, ").first
    wet.click()
    assert wet.get_attribute("aria-pressed") == "true"
    assert reader.button("Rain = yes, 35.8%").inner_text().split() == ["yes", "+15.8", "35.8%"]
    assert reader.findings() == ["GrassWet = yes"] and "44.8%" in reader.text("#probability")
    wet.click()
    assert reader.findings() == [] and reader.agrees()
    reader.observe("Rain = no", "Sprinkler = on").press("Retract Rain")
    assert reader.agrees({"Sprinkler": "on"}) and reader.press("Clear all").agrees()


def test_a_binned_variable_takes_a_number_and_shows_its_mean(visit):
    reader = visit(heat())
    assert "mean 62.5 ± 25" in reader.text("[data-name=Heat]")
    field = reader.tab.get_by_label("Heat, as a number in °C")
    for typed, notice in [("79.99", ""), ("80", ""), ("121", "up to 120"), ("7,5", "point")]:
        field.fill(typed)
        field.press("Enter")
        assert notice in reader.text(".reason")
        assert reader.agrees({"Heat": 80 if notice else float(typed)})
    reader.tab.reload()
    assert reader.findings() == ["Heat = 80 °C"] and field.input_value() == "80"


def test_a_variable_of_dates_takes_a_date(visit):
    net = BayesianNetwork().add("Built", type="date", bins=["2020-03-01"], table=[0.5, 0.5])
    reader = visit(net)
    for typed, taken in [("2020-03-01 00:01", 1), ("2020-03-01", 0), ("2021-02-30", 0), ("9", 0)]:
        reader.tab.get_by_label("Built, as a date").fill(typed)
        reader.tab.keyboard.press("Enter")
        assert reader.bars()["Built"][taken] == 1
    assert "takes a date" in reader.text(".reason")


def test_impossible_evidence_is_explained_and_loses_nothing(visit):
    reader = visit(example("machine"))
    reader.observe("Lamp = dim", "Start = runs", "Spark = weak", "TankEmpty = yes")
    assert "Start = runs and TankEmpty = yes cannot hold together" in reader.text("#notice")
    assert reader.agrees({"Lamp": "dim", "Start": "runs", "Spark": "weak"})
    reader.press("Retract Start = runs instead")
    assert reader.agrees({"Lamp": "dim", "TankEmpty": "yes", "Spark": "weak"})
    assert reader.text("#notice") == ""


def test_a_link_restores_findings_in_place_of_those_that_the_page_was_made_with(visit):
    reader = visit(example("sprinkler"), {"Rain": {"yes": 2, "no": 1}}).observe("GrassWet = yes")
    reader.tab.reload()
    assert reader.agrees({"Rain": {"yes": 2, "no": 1}, "GrassWet": "yes"})
    reader.press("Clear all").tab.reload()
    assert reader.agrees()


def test_a_link_says_what_it_cannot_restore(visit):
    reader = visit(example("sprinkler"), address="#Rain=no&Fog=1&Sprinkler=off&GrassWet=yes&%=%")
    assert "Fog = 1" in reader.text("#notice")
    assert "GrassWet = yes was left out" in reader.text("#notice")
    assert reader.agrees({"Rain": "no", "Sprinkler": "off"})


def test_scenarios_are_named_pinned_compared_and_kept_in_the_address(visit):
    reader = visit(example("sprinkler")).observe("GrassWet = yes")
    reader.tab.get_by_label("Scenario name").fill("Wet; & more")
    reader.press("Save", "Pin Wet").observe("Sprinkler = on").tab.reload()
    assert reader.button("Rain = yes, ").inner_text().split() == ["yes", "−35.1", "0.7%"]
    table = reader.press("Compare").text("#comparison-table")
    assert "No findings Wet; & more Now" in table and "Rain yes 20.0% 35.8% 0.7%" in table
    reader.tab.keyboard.press("Escape")
    assert reader.press("Restore Wet").agrees({"GrassWet": "yes"})


def test_a_variable_shows_its_description_and_its_table_or_rule(visit):
    reader = visit(example("machine"))
    details = reader.press("Gauge: details").text("#details")
    assert "The fuel gauge is electric" in details and "yes no 70% 30% no yes 98% 2%" in details
    assert "Depends on BatteryFlat TankEmpty The chance of each state of Gauge, given" in details
    assert "Affects Start Gauge" in reader.press("TankEmpty: details").text("#details")
    rule = reader.press("Start: details").text("#details")
    assert "PlugFouled = yes: 60%" in rule


def test_the_keyboard_finds_a_variable_and_observes_it(visit):
    reader = visit(example("machine"))
    reader.tab.keyboard.type("/tank e\n")
    for key in ("ArrowDown", "Space", "ArrowRight", "Tab", "Enter"):
        reader.tab.keyboard.press(key)
    assert reader.findings() == ["TankEmpty = yes", "Start = fails"]


def test_a_drag_pans_and_observes_nothing_and_fit_undoes_it(visit):
    reader = visit(example("sprinkler"))
    before, mouse = boxes(reader), reader.tab.mouse
    left, _, _, bottom = before[0]
    mouse.move(left + 20, bottom - 10)
    mouse.down()
    mouse.move(left + 120, bottom - 10, steps=2)
    mouse.up()
    assert boxes(reader)[0][0] == approx(left + 100, abs=1) and reader.findings() == []
    after = boxes(reader.press("Zoom in"))[0]
    assert after[2] - after[0] > 1.2 * (before[0][2] - left)
    assert boxes(reader.press("Fit")) == before


def test_a_phone_gets_a_list_that_fits_its_width(visit):
    reader = visit(example("machine"), size=(375, 720))
    assert all(0 <= left < 30 and 345 < right <= 375 for left, _, right, _ in boxes(reader))
    assert reader.tab.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("layout", ["graphviz", "grid", "positions"])
def test_no_card_covers_another_or_cuts_its_rows_off(visit, layout, monkeypatch):
    net = heat().add("Long", label="A long label " * 4, states=["x"], table=[1], parents=None)
    for i in range(6):
        position = [40 * (i % 3), 0] if layout == "positions" else None  # some in one place
        net.add(f"V{i}", states=["a", "b"], parents="Fan", table={"_": [1, 0]}, position=position)
    if layout == "grid":
        monkeypatch.setattr("bayesnet.layout.cards._MOST_EFFORT", 0)
    reader = visit(net).press("Graph")
    for a, b in combinations(boxes(reader), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
    spill = "(cards) => cards.map((card) => card.scrollHeight - card.clientHeight)"
    assert set(reader.tab.eval_on_selector_all(".card", spill)) == {0}
    if layout == "positions":
        lefts = [box[0] for box in boxes(reader)[3:6]]
        assert lefts == sorted(set(lefts))


def test_groups_with_a_canvas_each_lie_apart(visit):
    net = BayesianNetwork()
    for name, x in product("AB", (0, 200)):
        net.add(f"{name}{x}", states=["s"], table=[1], position=[x, 0], group=name)
    a0, a200, b0, b200 = boxes(visit(net))
    assert a0[1] == a200[1] and b0[1] == b200[1] and (b0[1] > a0[3] + 40 or b0[0] > a200[2])


def test_names_labels_and_descriptions_stay_text(visit):
    names = [*MARKUP, "</script><script>throw 1</script>", "<!--<script>", "__proto__", "$style;a"]
    net = BayesianNetwork("</title><b>", description="<img src=x>")
    for name in names:
        net.add(name, states=[name, "other"], table=[0.5, 0.5], description=name, unit=name)
    reader = visit(net, {name: name for name in names[1:]})
    reader.tab.locator(".state").first.dispatch_event("click")
    reader.tab.reload()
    assert reader.findings() == [f"{name} = {name}" for name in [*names[1:], names[0]]]
    assert reader.tab.title() == "</title><b>" and reader.text("#description") == "<img src=x>"
    assert reader.tab.locator("img, b, a").count() == 0


def test_the_page_works_inside_a_notebook(visit, tmp_path):
    tab = visit(example("sprinkler")).tab
    (cell := tmp_path / "cell.html").write_text(
        f"<meta charset=utf-8>{example('sprinkler').explore()._repr_html_()}", encoding="utf-8"
    )
    tab.goto(cell.as_uri())
    frame = tab.frame_locator("iframe")
    frame.get_by_role("button", name="GrassWet = yes").click()
    assert frame.get_by_role("button", name="Rain = yes, 35.8%").count() == 1


def test_the_target_keeps_its_state_through_findings_and_a_reload(visit):
    reader = visit(example("sprinkler")).aim("Rain").click("GrassWet = yes, ", "Sprinkler = off, ")
    assert reader.text("#posterior") == "Rain = no 0%"
    reader.click("Clear all").tab.select_option("#target-state", label="yes")
    reader.tab.reload()
    assert reader.text("#posterior") == "Rain = yes 20.0%" and "state=yes" in reader.tab.url


@pytest.mark.parametrize("size", [(1280, 800), (375, 720)])
def test_a_suggested_test_takes_the_focus_and_the_answer_stays_in_view(visit, size):
    reader = visit(example("pump_station"), size=size).aim("Overflow")
    best = reader.text("#tests tr:first-child th")
    reader.tab.click("#tests button")
    assert reader.in_view(":focus") and reader.in_view("#posterior strong")
    assert reader.keys("Space").findings()[0].startswith(best) and reader.in_view(
        "#posterior strong"
    )


def test_details_give_cuts_and_keep_the_numbers_of_a_wide_table_in_view(visit):
    reader = visit(example("pump_station")).click("Heat[2]: details")
    details = reader.text("#details")
    assert "warm: above 65, up to 80 °C" in details and "(12 if Wear[2] is high)" in details
    assert list(reader.bars()) == list(reader.net.variables)
    assert "Depends on Rain Affects Overflow How" in reader.click("Inflow: details").text(
        "#details"
    )
    reader.click("Capacity: details").tab.click("summary")
    reader.tab.wait_for_selector(".stacked")
    assert reader.tab.eval_on_selector(".stacked", "(it) => it.scrollWidth <= it.clientWidth")
    assert not reader.keys("Escape").tab.is_visible("#details")


def test_search_puts_the_exact_name_first_and_needs_no_brackets(visit):
    net = example("maintenance")
    for name in ("GOAL_72", "GOAL72"):
        net.add(name, states=["a"], table=[1])
    reader = visit(net)
    for typed, found in [("GOAL72", "GOAL72"), ("goal_72", "GOAL_72"), ("Press 1", "Press[1]")]:
        reader.tab.keyboard.type(f"/{typed}\n")
        assert reader.text("#details-title") == found
    reader.tab.keyboard.type("/nothing")
    assert reader.keys("Escape").tab.input_value("#search") == ""


@needs_shared
def test_a_comparison_starts_with_what_the_differing_findings_move(visit):
    net = load(SHARED / "networks" / "alarm.bif.gz")
    case = net.sample(1, seed=0).iloc[0].drop(["PAP", "PULMEMBOLUS", "SHUNT"])
    shared = "%26".join(f"{name}%3D{state}" for name, state in case.head(12).items())
    link = "&".join(
        f"scenario={s}&findings={shared}%26PAP%3D{s}" for s in ("LOW", "NORMAL", "HIGH")
    )
    reader = visit(net, address=f"#;{link}", size=(375, 720)).click("Compare")
    assert "Findings that differ – PAP = LOW PAP = NORMAL PAP = HIGH" in reader.text(".summary")
    assert reader.text(".summary + tbody span") == "PULMEMBOLUS"
    reader.tab.eval_on_selector("dialog .scrolls", "(it) => it.scrollTo(999, 0)")
    assert reader.in_view(".summary + tbody span") and reader.in_view(".summary th")


@pytest.mark.parametrize("size", [(1280, 800), (820, 1180), (844, 390)])
def test_a_large_network_is_readable_from_the_start_and_lists_what_moved(visit, size):
    reader = visit(net := example("pump_station"), {"Alarm": "sounds"}, size=size)
    assert reader.tab.locator(".state .name").first.bounding_box()["height"] >= 15
    before, after = net.marginals(), net.marginals({"Alarm": "sounds"})
    far = {name: max(after[name].values - before[name].values) for name in net.variables}
    names = [row.split(" = ")[0] for row in reader.text("#moved").split("+")]
    first, second = sorted(far, key=far.get, reverse=True)[1:3]
    assert names[0] == first and names[1].endswith(second)


def test_the_zoom_outlasts_the_list(visit):
    reader = visit(example("sprinkler")).click("Zoom in")
    zoomed = boxes(reader)
    assert boxes(reader.click("List")) != zoomed and boxes(reader.click("Graph")) == zoomed


def test_several_conflicts_are_named_and_retracted_at_once(visit):
    net = BayesianNetwork().add("Animal", states=["penguin", "monkey"], table=[0.5, 0.5])
    for name in ("Bird", "Feathers", "Eggs"):
        net.add(name, formula="Animal == penguin")
    reader = visit(net).click(
        "Animal = penguin, ", "Bird = yes, ", "Feathers = yes, ", "Eggs = yes, "
    )
    reader.click("Animal = monkey, ", "Retract Bird = yes, Feathers = yes and Eggs = yes instead")
    assert reader.findings() == ["Animal = monkey"]


def test_rare_states_read_as_percentages_or_odds(visit):
    net = BayesianNetwork().add("A", states=list("abcd"), table=[0.003, 9.7e-4, 4e-7, "_"])
    assert visit(net).text(".states") == "a 0.3% b 0.097% c 1 in 2.5M d 99.6%"


def test_the_theme_button_switches_from_the_systems_theme_and_back(visit):
    reader = visit(example("sprinkler"))
    ground = "getComputedStyle(document.body).backgroundColor"
    light = reader.tab.evaluate(ground)
    assert reader.press("Switch between").tab.evaluate(ground) != light
    assert reader.press("Switch between").tab.evaluate(ground) == light
