"""profctl report --html, as a real browser shows it."""

import base64
import json
import re
import subprocess
from itertools import product

import pytest
from browser import open_browser
from harness import profctl
from sample_site import jobs, write_csv

JOBS = jobs(500)
NAMES = [
    "<script>document.title='hijacked'</script>",
    '"><img src=x onerror=alert(1)>',
    "</title></svg><h1>&amp; %s%n",
    "w" * 240,
]


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def make_page(folder, history, *options):
    page = folder / "report.html"
    profctl("report", write_csv(folder / "jobs.csv", history), "--html", page, *options)
    return page


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return make_page(tmp_path_factory.mktemp("page"), JOBS)


def ask(page, command, *options):
    """Another command's result for the history of a page."""
    return json.loads(profctl(command, page.with_name("jobs.csv"), "--json", *options).stdout)


def without(history, *keys):
    return [{key: value for key, value in job.items() if key not in keys} for job in history]


def text_of(browser):
    (text,) = browser.texts("main")
    markup = browser.evaluate("document.querySelector('main').innerHTML")
    assert not re.search(r"\b(nan|inf|null)\b", markup)
    assert browser.complaints() == []
    return text


def headlines(browser):
    return dict(zip(browser.texts(".headlines dt"), browser.texts(".headlines b")))


def test_it_needs_neither_a_network_nor_its_script(browser, page):
    browser.show(page, scripts=False)
    assert not browser.all("th button") and not browser.all("[src], [href]")
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0
    assert len(re.findall(r"\.( |$)", browser.texts("#summary")[0])) == 4
    assert browser.texts("figcaption b") == [
        *map(" ".join, product(["Cores", "Memory", "GPUs"], ["over time", "by account"])),
        "Requested against true time",
        "Predicted against true time",
        "Promised against actual coverage",
        "Waiting by job length",
    ]
    assert "Not recorded" not in text_of(browser)


def test_its_figures_are_those_of_report_backtest_and_simulate(browser, page):
    total, bounds = ask(page, "report")["total"], ask(page, "backtest")["time"]["profd"]
    spans = [(job["ended_at"] - job["duration_s"], job["ended_at"], job["cores"]) for job in JOBS]
    cores = max(sum(n for start, end, n in spans if start <= at < end) for at, _, _ in spans)
    policies = ask(page, "simulate", f"--cores={cores}")["policies"]
    browser.show(page)
    idle_share = total["idle_core_h"] / total["measured_core_h"]
    assert headlines(browser)["Idle cores"] == f"{idle_share:.0%}"
    assert f"on time held for {bounds['coverage']:.0%} of 500 jobs" in text_of(browser)
    assert f"on {cores:,} cores, the most that" in text_of(browser)

    cells = browser.all("section:nth-of-type(3) td:nth-child(2)")[1:5]
    assert [float(cell.get_attribute("data-value")) for cell in cells] == pytest.approx(
        [policy["mean_wait_s"] for policy in policies.values()]
    )


def test_bars_are_as_long_as_their_figures(browser, page):
    accounts = ask(page, "report", "--by=account")["accounts"]
    browser.show(page)
    bars = browser.all("figure")[1].find_elements("css selector", "rect.idle")
    widths = {bar.get_attribute("textContent").split(":")[0]: bar.rect["width"] for bar in bars}
    scale = max(widths.values()) / max(account["idle_core_h"] for account in accounts)
    expected = {account["account"]: scale * account["idle_core_h"] for account in accounts}
    assert widths == pytest.approx(expected, abs=1.5)


def test_tables_sort_by_value_with_the_unknown_last(browser, page):
    browser.show(page)
    users = "section:nth-of-type(4) .scroll:nth-of-type(3)"
    headings = [text.replace("‑", "-") for text in browser.texts(f"{users} th")]

    def press(heading):
        column = f":nth-child({headings.index(heading) + 1})"
        browser.all(f"{users} th{column} button")[0].click()
        return [text.replace(",", "") for text in browser.texts(f"{users} td{column}")]

    for descends in True, False:
        cells = press("Held GPU-hours")
        known = [float(cell) for cell in cells if cell != "–"]
        assert len(known) > 1 and known == sorted(known, reverse=descends)
        assert set(cells[len(known) :]) == {"–"}
    names = press("User")
    assert names == sorted(names)


def test_it_fits_a_phone_and_follows_its_colours_but_prints_light(browser, page, directory):
    def brightness(side):
        colour = browser.evaluate(f"getComputedStyle(document.body).{side}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    for scheme, media in ("light", ""), ("dark", ""), ("dark", "print"):
        is_dark = scheme == "dark" and media != "print"
        browser.show(page, width=360 if not media else 680, scheme=scheme, media=media)
        assert (brightness("color") - brightness("backgroundColor")) * (1 if is_dark else -1) > 150
        assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert browser.evaluate(
            "[...document.querySelectorAll('text')].map(e => e.getBoundingClientRect())"
            ".every(box => box.left >= -4 && box.right <= innerWidth + 4 && box.height > 10)"
        )

    pdf = base64.b64decode(browser.driver.print_page())
    printed = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf).decode()
    assert all(heading in printed for heading in browser.texts("h2"))


def test_names_stay_text_and_anonymous_hides_them(browser, directory):
    history = [
        job | dict.fromkeys(["task", "user", "account", "partition"], name)
        for job, name in zip(JOBS[:40], NAMES * 10)
    ]
    browser.show(make_page(directory, history), width=360)
    assert set(NAMES) <= set(browser.texts("td bdi"))
    assert (len(browser.all("h1")), len(browser.all("script")), browser.all("img")) == (1, 1, [])
    assert browser.driver.title != "hijacked" and browser.complaints() == []
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page = make_page(directory, history, "--anonymous")
    browser.show(page)
    assert not re.search("hijacked|onerror|%s%n|wwww|jobs.csv", page.read_text())
    assert all(re.fullmatch(r"[a-z]+ \d+", name) for name in browser.texts("td bdi, text.name"))


def test_what_a_history_lacks_is_said_and_not_drawn(browser, directory):
    lacking = "peak_memory_bytes cpu_s gpu_s energy_j outcome account"
    browser.show(make_page(directory, without(JOBS[:60], *lacking.split())))
    assert set(headlines(browser).values()) == {"Not recorded"}
    assert not browser.all("rect.idle, rect.used, rect.lost") and browser.all("rect.unmeasured")
    text = text_of(browser)
    assert "Memory is not drawn" in text and "Predictions of memory cannot be judged" in text
    assert "Cores by user" in text and not re.search("Idle.core.hours|Unused.GB", text)


def test_a_few_jobs_do_not_speak_for_the_site(browser, directory):
    history = JOBS[:2] + without(JOBS[2:60], "requested_s", "requested_bytes")
    browser.show(make_page(directory, [job | dict(outcome="ok") for job in history]))
    (summary,), text = browser.texts("#summary"), text_of(browser)
    assert "of their measured memory" in summary and "asked for" not in summary
    assert "only 2 jobs with a limit" in text and "Requested against" not in text


def test_a_period_without_measurements_is_not_drawn_as_zero(browser, directory):
    days = [JOBS[day] | dict(ended_at=1.7e9 + 86400 * day, outcome="ok") for day in (0, 1, 3)]
    days[1]["peak_memory_bytes"] = ""
    browser.show(make_page(directory, days))
    assert browser.texts("text").count("?") == 1


def test_a_tiny_history_claims_no_gain(browser, directory):
    browser.show(make_page(directory, [dict(task="t", duration_s=0)]))
    text = text_of(browser)
    assert text.count("too few jobs") == 3 and "no job says when it ended" in text
    assert not browser.all("svg")


def test_the_daemon_gives_the_same_page(daemon, directory):
    # Jobs that were submitted in one second would be replayed in the order of their storing.
    history = [job | dict(submitted_at=job["submitted_at"] - i) for i, job in enumerate(JOBS[:80])]
    page = make_page(directory, history, "--cores=200")
    daemon.ctl("import", page.with_name("jobs.csv"))
    assert daemon.ctl("report", "--html=-", "--cores=200").stdout == page.read_text()
    own = daemon.ctl("report", "--html=-", "--user", JOBS[0]["user"]).stdout
    assert "The queue was not replayed" in own


def test_a_page_replaces_only_a_page_and_only_once_it_is_whole(directory):
    page = make_page(directory, JOBS[:3])
    history = page.with_name("jobs.csv")
    before = page.read_text(), history.read_text()
    assert "will not replace" in profctl("report", "--html", history, history, status=2).stderr
    empty = profctl("report", history, "--html", page, "--since=2030-01-01", status=1)
    assert "no jobs in that period" in empty.stderr
    assert (page.read_text(), history.read_text()) == before and len(list(directory.iterdir())) == 2
