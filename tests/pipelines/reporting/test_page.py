"""The report in a browser, at a phone's width."""

import io
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import image
from playwright.sync_api import sync_playwright

from bakeoff.parameters import Economics
from bakeoff.pipelines.reporting.figures import look
from bakeoff.policy.policy import Policy
from results import DRAWN, KINDS, ODD_NAMES, finished
from support import MONEY

PHONE = 375
CUT_OFF = """[...document.querySelectorAll(".scroll")]
  .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, kind):
    page, faults = browser.new_page(viewport={"width": PHONE, "height": 700}, offline=True), []
    for event in ("pageerror", "console", "dialog", "requestfailed"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto((finished(kind).store / "report.html").as_uri())
    yield page
    page.close()
    assert faults == []


def shown(page, name):
    return float(page.get_attribute(f"#what-if-{name}", "data-value"))


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_leads_with_the_decision_fits_a_phone_and_starts_at_its_own_gain(kind, page):
    run, summary = finished(kind), finished(kind).summary
    decision = re.search(r"\*\*(.*?)\*\*", run.recommendation)[1]
    assert page.inner_text(".lead b") == re.sub(r"[`\\]", "", decision)
    assert page.evaluate(
        "[...document.querySelectorAll('nav a')].every(a => document.querySelector(a.hash))"
    )
    assert page.locator("details[open]").count() == 0
    assert not page.is_visible("#checks table")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (PHONE, 900):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CUT_OFF) == []
    assert not re.search(r"\b(nan|NaN|None|undefined|A00000\d+)\b", page.inner_text("body"))

    assert page.is_visible("#amounts") == bool(
        summary["policy"] and summary["champion"] != "baseline"
    )
    if page.is_visible("#amounts"):
        per_batch = (
            summary["test"]["profit_per_1000"]["value"] * summary["policy"]["batch_size"] / 1000
        )
        assert (shown(page, "gain"), shown(page, "lead")) == pytest.approx(
            (per_batch, summary["headline"]["lead"]["value"]), abs=0.01
        )
        assert f"{per_batch:,.0f}" in page.inner_text("#own-plan")
        assert f"{per_batch:,.0f}" in page.inner_text("#what-if-gain").replace("-USD ", "-")


@pytest.mark.parametrize("kind", ["odd names", "per-row amounts", "a capacity", "several actions"])
def test_the_page_and_python_agree_on_other_amounts(kind, page):
    run, settings = finished(kind), KINDS[kind]().get("economics", MONEY)
    policy, opened = Policy.at_break_even(Economics(**settings)), run.opened_rows
    batch, y = run.summary["policy"]["batch_size"], opened.sealed.rows.y
    usual = float(page.input_value("[name=event_cost]"))
    for factor in (0.6, 2):
        page.fill("[name=event_cost]", str(usual * factor))
        amounts = replace(opened.amounts, event_cost=opened.amounts.event_cost * factor)
        choice = replace(policy, threshold=None).choose(opened.risk, amounts, batch)
        assert shown(page, "acted") == pytest.approx(batch * np.mean(choice > 0), abs=0.015 * batch)
        assert shown(page, "gain") == pytest.approx(
            batch * amounts.earned(choice, y).mean(), rel=0.08
        )
        assert shown(page, "kept") == pytest.approx(batch * amounts.earned(opened.choice, y).mean())
        if policy.threshold is not None:
            assert shown(page, "threshold") == pytest.approx(
                opened.risk[choice > 0].min(), abs=0.015
            )


@pytest.mark.parametrize("kind", ["an experiment"])
def test_the_results_always_belong_to_the_entries(page):
    start = shown(page, "gain")
    for wrong in ("1e308", "-1", ""):
        page.fill("[name=event_cost]", wrong)
        assert page.is_visible("#amounts-error")
        assert page.inner_text("#what-if-gain") == "–"
    page.click("button[type=reset]")
    page.wait_for_selector("#amounts-error", state="hidden")
    assert shown(page, "gain") == start
    page.fill("[name=success_rate]", "0")
    assert (shown(page, "acted"), shown(page, "gain")) == (0, 0)
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    assert shown(page, "gain") == {"100": start, "0": 0}[page.input_value("[name=success_rate]")]


@pytest.mark.parametrize("kind", DRAWN)
def test_every_figure_is_on_the_page_has_its_table_and_can_be_read_on_a_phone(kind, page):
    run = finished(kind)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for name, png in run.figures.items():
        pixels = image.imread(io.BytesIO(png))
        assert pixels.std() > 0.01
        assert len(run.tables[name])
        inches = pixels.shape[1] / look.DPI
        assert (
            page.locator(f"#figure-{name} img").bounding_box()["width"] / inches * 9.5 / 72 >= 9.5
        )
    members = run.summary["finalists"][run.summary["champion"]]["members"]
    lost = run.summary["selection"]["candidates"].keys() - {run.summary["champion"], *members}
    assert not [name for name in run.figures for model in lost if name.endswith(f"_{model}")]


@pytest.mark.parametrize("kind", ["odd names"])
def test_a_clients_names_stay_text(page):
    text = page.evaluate("document.body.textContent")
    assert all(name.strip() in text for name in (*ODD_NAMES.values(), "<=50K"))
    assert page.evaluate(
        "[...document.images].every(i => i.naturalWidth && i.src.startsWith('data:'))"
    )
    assert look.short("No internet service", 10) == "No\ninternet\nservice"


@pytest.mark.parametrize("kind", ["two actions, no limit"])
def test_at_other_amounts_the_lead_is_over_the_best_action_for_all(kind, page):
    y = finished(kind).opened_rows.sealed.rows.y
    page.locator("[name=action_cost]").nth(1).fill("1")
    call_all = 1000 * (y.mean() * 0.3 * 300 - 1)
    assert shown(page, "gain") - shown(page, "lead") == pytest.approx(call_all)
