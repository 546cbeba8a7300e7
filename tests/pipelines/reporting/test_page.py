import io
import shutil

import numpy as np
import pytest
from matplotlib import image
from playwright.sync_api import sync_playwright

from bakeoff.demo import loans
from bakeoff.parameters import Economics
from bakeoff.policy.policy import Policy
from support import MONEY, small_run

SCRIPT = "</script><img src=x onerror=alert(1)>"
NAMES = {
    "credit_score": "a<x $1 & $2",
    "utilization": "size [cm]",
    "purpose": SCRIPT,
    "late_payments_2y": "Просрочки " * 9,
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    table = loans(3000)[0].replace({"rent": "<=50K", "own": SCRIPT}).rename(columns=NAMES)
    selection = {
        "candidates": ["logistic_l2", "spline_logistic", "tree", "xgboost"],
        "rubric": {"ranking": 1},
    }
    settings = {
        "selection": selection,
        "economics": MONEY | {"capacity": 0.6},
        "report": {"title": SCRIPT},
    }
    run = small_run(table, data={"protected": "home_ownership"}, store=folder, **settings)
    (folder / "report.html").write_text(run.report, "utf-8")
    return run, run.figures, run.tables, folder / "report.html"


@pytest.fixture
def page(report):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, faults = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
        for event in ("pageerror", "console", "dialog", "requestfailed"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(report[-1].as_uri())
        yield page
        browser.close()
    assert faults == []


def test_every_figure_is_on_the_page_and_has_its_table(report):
    _, figures, tables, path = report
    assert {
        "fold_scores",
        "profit_by_threshold",
        "tree_xgboost",
        "odds_ratios_logistic_l2",
    } <= figures.keys()
    for name, png in figures.items():
        assert image.imread(io.BytesIO(png)).std() > 0.01
        assert len(tables[name])
        assert f'id="figure-{name}"' in path.read_text("utf-8")


def test_the_page_fits_a_phone_and_holds_text_but_no_rows(report, page):
    text = page.evaluate("document.body.textContent")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert all(name.strip() in text for name in (*NAMES.values(), "<=50K"))
    assert page.evaluate(
        "[...document.images].every(i => i.naturalWidth && i.src.startsWith('data:'))"
    )
    assert "A00000" not in text


def test_the_page_and_python_agree_on_other_amounts(report, page):
    def shown(name):
        return float(page.get_attribute(f"#what-if-{name}", "data-value"))

    run = report[0]
    risk, y = run.shortlist.winner.risk, run.development_rows.y[run.shortlist.held_out]
    as_shipped = run.summary["policy"]["out_of_fold"]["profit_per_1000"]["value"]
    assert shown("profit") == pytest.approx(as_shipped)
    for amounts in ((5000, 0.4, 300, 100), (9000, 1, 0, 50)):
        terms = dict(
            zip(
                ("event_cost", "success_rate", "action_cost", "false_alarm_cost"),
                amounts,
                strict=True,
            )
        )
        for name, value in terms.items():
            page.fill(f"input[name={name}]", str(value))
        policy = Policy.at_break_even(Economics(**terms, capacity=0.6))
        act = policy.choose(risk, policy.amounts({}))
        assert shown("threshold") == pytest.approx(policy.threshold)
        assert shown("actions") == pytest.approx(1000 * act.mean(), abs=3)
        assert shown("profit") == pytest.approx(
            1000 * np.mean(act * policy.amounts({}).gain(y)), rel=0.01
        )
    page.fill("input[name=success_rate]", "40")
    assert page.is_visible("#amounts-error")
    page.click("button[type=reset]")
    page.wait_for_selector("#amounts-error", state="hidden")
    assert shown("profit") == pytest.approx(as_shipped)
