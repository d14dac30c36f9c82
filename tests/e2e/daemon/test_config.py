"""The configuration file: its errors, reloading it, and the model's settings."""

import re
import signal
import subprocess

import pytest
from harness import BUILD, DATA, ROOT, wait_until
from operating import Site, history, results

EXAMPLE = ROOT / "systemd" / "profd.conf"


def check(path):
    command = [BUILD / "daemon" / "profd", "--check-config", "--config", path]
    return subprocess.run(command, capture_output=True, text=True)


def record(site, *durations):
    for duration in durations:
        site.call("observe", task="t", duration_s=duration)


def figures(site):
    return site.call("task.get", task="t")["phases"][0]["duration_s"]


def padding(site):
    stats = figures(site)
    return round((stats["padded"] - stats["average"]) / stats["deviation"], 6)


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("[model]\n\nwieght = 3\n", ':3: no setting is named "wieght"'),
        ("weight = 3\n", ":1: weight belongs under [model]"),
        ("[model]\nweight = 0\n", ":2: weight must be a whole number from 1 to 100"),
        ("[model]\nweight = 2.5\n", ":2: weight must be a whole"),
        ("[model]\npadding = nan\n", ":2: padding must be"),
        ("[store]\nretention_days = 30d\n", ":2: retention_days must be a number from 0"),
        ("[store]\nretention_days =\n", ":2: retention_days must be"),
        ("[access]\nprivate_tasks = maybe\n", ":2: private_tasks must be yes or no"),
        ("[access]\nadmins = root, no-such-user\n", ':2: admins: no user is named "no-such-user"'),
        ("[model\nweight = 0\n", ":1: expected [section] or key = value"),
        ("[model]\nweight\n", ":2: expected"),
        ("[access]\nschedulers = no-such-user\n", ":2: schedulers: no user is named"),
        ("[access]\nadmins = root;daemon\n", ':2: admins: no user is named "root;daemon"'),
        ("[model] weight = 40\n", ':1: "weight = 40" follows the heading'),
        ("[model][store]\n", ':1: "[store]" follows the heading'),
        ("[model]\n[acess]\n", ':2: no section is named "acess"'),
        ("[model]\n# heavy\rweight = 40\n", ":2: the line has a carriage return"),
        ("[model]\n# heavy\u2028weight = 40\n", ":2: the line has the character U+2028"),
        ("[model]\nweight = 4\x000", ":2: the line has a NUL byte"),
        ("[store]\nretention_days = 1.000\n", ':2: retention_days: "1.000" could mean 1 or 1000'),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_line(directory, text, complaint):
    site = Site(directory, settings=text)
    done = check(site.config)
    assert done.returncode == 1 and f"{site.config}{complaint}" in done.stderr
    assert complaint in site.refused_start()
    assert not site.state.exists()


def test_a_file_with_cr_line_endings_is_refused():
    done = check(DATA / "cases" / "profd-cr.conf")
    assert done.returncode == 1 and ":1: the line has a carriage return (CR)" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_refused(directory, encoding):
    (directory / "conf").write_text("[model]\nweight = 40", encoding)
    done = check(directory / "conf")
    assert done.returncode == 1 and "UTF-16" in done.stderr


def test_a_file_that_was_named_must_be_readable(directory):
    assert "cannot read" in check(directory / "none").stderr
    assert "cannot read" in check(directory).stderr


def test_settings_may_be_indented_commented_and_saved_by_windows(site):
    record(site, 10, 20)
    site.configure("\ufeff[Model] # [x]\r\n weight = 25 ; usual\r\n Padding=7 # " + "wide" * 99)
    assert padding(site) == 7


def test_the_example_has_every_setting_with_its_default(site, other_site):
    source = (ROOT / "daemon/system/config.c").read_text()
    known = dict(re.findall(r'\{"\w+", "(\w+)", offsetof\(.*?\), (\w+),', source))
    known.update(admins="", schedulers="", private_tasks="yes", weight="25")
    assert dict(re.findall(r"^#(\w+) = ?(.*)", EXAMPLE.read_text(), re.MULTILINE)) == known

    assert check(EXAMPLE).returncode == 0
    site.configure(re.sub(r"^#(?=\w)", "", EXAMPLE.read_text(), flags=re.MULTILINE))
    record(site, 10, 20, 40, 80, 160, 320)
    record(other_site, 10, 20, 40, 80, 160, 320)
    assert figures(site) == figures(other_site)


def test_a_reload_takes_good_settings_and_none_of_bad_ones(site):
    record(site, 10, 20)
    assert padding(site) == 3
    site.config.write_text("[model]\npadding = 5\n")
    site.ctl("reload")
    assert padding(site) == 5

    site.config.write_text("[model]\npadding = 9\nweight = many\n")
    assert re.search("old settings stay: .*:3: weight", site.ctl("reload", status=1).stderr)
    assert padding(site) == 5


def test_sighup_reloads(site):
    record(site, 10, 20)
    site.config.write_text("[model]\npadding = 9\nweight = many\n")
    site.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "the old settings stay" in site.log.read_text())
    assert padding(site) == 3

    site.config.write_text("[model]\npadding = 9\n")
    site.process.send_signal(signal.SIGHUP)
    wait_until(lambda: padding(site) == 9)


def test_a_weight_counts_from_then_on_even_in_a_replay(site):
    record(site, *[100] * 5, 200)
    assert figures(site)["average"] == 125
    site.configure("[model]\nweight = 50\n")
    assert figures(site)["average"] == 125
    record(site, 225)
    assert figures(site)["average"] == 175

    site.config.write_text("")
    site.crash_and_restart()
    assert figures(site)["average"] == 175
    record(site, 275)
    assert figures(site)["average"] == 200


def test_imported_runs_keep_their_weight_and_local_ones_theirs(site, other_site, rng):
    results(site, history(rng, 60))
    site.configure("[model]\nweight = 80\n")
    results(site, history(rng, 20, "later"))
    other_site.configure("[model]\nweight = 50\n")
    record(other_site, 100, 100)
    other_site.ctl("import", "-", input=site.ctl("export").stdout.encode())
    record(other_site, 200)

    assert figures(other_site)["average"] == 150
    assert other_site.call("task.get", task="t0") == site.call("task.get", task="t0")
