"""How many to ask for: scale, and a rank that chooses the width and the clock."""

import json
import random

import pytest
from harness import DATA

GIB = 2**30
SEED = 19
NODE = dict(cores=64, memory_bytes=256 * GIB, mhz=2400, idle_w=150, peak_w=500)


def declare(daemon, name, nodes, **fields):
    daemon.call("node.set", name=nodes, **{"class": name}, **NODE | fields)


@pytest.fixture
def site(daemon):
    """cfd2 slows down past 128 cores, and amdahl has a serial share of 0.5%."""
    declare(daemon, "std", "n[01-32]", partitions=["main"])
    daemon.ctl("import", DATA / "cases/strong-scaling.csv")
    return daemon


def teach(daemon, times, task="t", node="n01", **fields):
    for _ in range(3):
        for cores, duration_s in times.items():
            run = dict(cores=cores, duration_s=duration_s, cpu_s=cores * duration_s)
            run["node_count"] = -(-cores // NODE["cores"])
            daemon.call("observe", task=task, node=node, **run | fields)


def scale(daemon, task="t", **params):
    return daemon.call("scale", task=task, **params)


def verdict(daemon, task="t", **params):
    answer = scale(daemon, task, **params)
    return (answer["recommended"] or {}).get("cores"), answer["reason"]


def column(answer, key):
    return {row["cores"]: row[key] for row in answer["widths"]}


def best(daemon, task="t", choose=("width", "clock"), **params):
    return daemon.call("rank", task=task, choose=choose, **params)["ranking"][0]


def test_each_row_is_a_query_and_those_that_ran_are_marked(site):
    answer = scale(site, "amdahl")
    assert (answer["node"], answer["size"]) == ("std", 1000)
    measured = column(answer, "measured_runs")
    assert measured == {16: 3, 32: 3, 64: 3, 128: 3, 256: 3, 512: 3, 1024: 0, 2048: 0}

    for row in answer["widths"]:
        width = {"cores": row["cores"], "node_count": -(-row["cores"] // 64), "size": 1000}
        asked = site.call("query", task="amdahl", node="std", phases=False, **width)
        assert asked.items() <= row.items()
        assert row["core_hours"] == pytest.approx(row["cores"] * row["duration_s"] / 3600, 1e-4)
        assert row["extrapolated"] == (row["cores"] > 512)
    assert column(answer, "efficiency")[512] == pytest.approx(4300 / 425 / 32, rel=0.1)
    assert [row for row in answer["widths"] if row["recommended"]] == [answer["recommended"]]


@pytest.mark.parametrize(
    "task, goals, expected",
    [
        ("amdahl", {}, (64, "fastest")),
        ("amdahl", {"efficiency": 0.88}, (32, "fastest")),
        ("amdahl", {"efficiency": 0.4}, (256, "fastest")),
        ("amdahl", {"efficiency": 0}, (512, "fastest")),
        ("cfd2", {"efficiency": 0}, (128, "fastest")),
        ("amdahl", {"deadline_s": 1200}, (128, "cheapest")),
        ("amdahl", {"deadline_s": 1200, "efficiency": 0.4}, (256, "fastest")),
        ("amdahl", {"deadline_s": 1200, "efficiency": 0.9}, (128, "most_efficient")),
        ("amdahl", {"deadline_s": 60}, (None, "none_suits")),
        ("never_ran", {}, (None, "no_width")),
    ],
)
def test_the_recommendation_follows_the_goals(site, task, goals, expected):
    assert verdict(site, task, **goals) == expected


def test_a_width_must_fit_a_nodes_memory(site):
    site.call("node.set", name="n01", memory_bytes=80 * GIB)
    assert column(scale(site, "amdahl"), "excluded")[128] == "too_little_memory"
    assert verdict(site, "amdahl") == (256, "most_efficient")
    assert best(site, "amdahl", by="energy")["cores"] == 256


def test_it_goes_one_doubling_beyond_three_widths_and_only_for_a_deadline(site):
    teach(site, {2: 4000, 4: 2000, 8: 1000})
    bounds = column(scale(site), "duration_bound_s")
    assert verdict(site) == (8, "fastest") and best(site)["cores"] == 8
    assert verdict(site, deadline_s=bounds[16] + 1) == (16, "cheapest")
    assert best(site, choose=["width"], deadline_s=bounds[16] + 1)["extrapolated"]
    assert verdict(site, deadline_s=bounds[32] + 1) == (None, "none_suits")

    teach(site, {4: 2000, 8: 1000}, "two")
    assert verdict(site, "two", deadline_s=999) == (None, "none_suits")


def test_one_width_shows_nothing_of_the_others(site):
    teach(site, {16: 100}, cpu_s=150)
    teach(site, {32: 100}, outcome="timeout")
    assert list(column(scale(site), "measured")) == [16] and verdict(site) == (16, "one_width")
    assert verdict(site, cores=64, efficiency=0) == (16, "one_width")
    assert "nothing shows how it scales" in site.ctl("scale", "t").stdout


def test_runs_whose_input_grew_with_the_width_are_not_compared(site):
    for cores in 8, 16, 32:
        teach(site, {cores: 100}, size=cores)
    assert verdict(site) == (32, "one_width") and verdict(site, size=15) == (16, "one_width")


def test_threads_stay_on_their_node_and_ranks_do_not(site):
    teach(site, {16: 400, 64: 110}, "threads")
    teach(site, {16: 400, 64: 110}, "ranks", mpi_s=50)
    assert list(column(scale(site, "threads"), "cores")) == [16, 32, 64]
    assert column(scale(site, "ranks"), "node_count") == {16: 1, 32: 1, 64: 1, 128: 2, 256: 4}
    assert "--nodes=1 --cpus-per-task=64" in site.ctl("scale", "threads").stdout
    assert "--nodes=1 --ntasks=64" in site.ctl("scale", "ranks").stdout


def test_another_class_gets_its_own_whole_nodes_as_far_as_it_has_them(site):
    declare(site, "other", "o[1-4]", cores=48)
    answer = scale(site, "amdahl", node="o1", efficiency=0)
    assert column(answer, "node_count") == {16: 1, 32: 1, 48: 1, 96: 2, 192: 4, 384: 8}
    assert column(answer, "excluded")[384] == "too_few_nodes"
    assert not any(column(answer, "measured").values())
    assert "for a safe --mem" in site.ctl("scale", "amdahl", "o1").stdout


def test_one_declared_node_may_stand_for_many(daemon):
    daemon.ctl("import", DATA / "cases/strong-scaling.csv")
    assert verdict(daemon, "amdahl", efficiency=0.4) == (256, "fastest")
    daemon.call("node.set", name="n01", cores=64)
    assert best(daemon, "cfd2")["cores"] == 128


def test_runs_on_nodes_that_nobody_declared_all_count(daemon):
    for number, (cores, duration_s) in enumerate({24: 400, 48: 210, 192: 60}.items()):
        teach(daemon, {cores: duration_s}, node=f"x{number}", node_count=-(-cores // 48))
    answer = scale(daemon)
    assert [cores for cores, ran in column(answer, "measured").items() if ran] == [24, 48, 192]
    assert column(answer, "node_count")[96] == 2 and answer["recommended"]["cores"] == 192


def test_runs_need_no_node(daemon):
    teach(daemon, {1: 100, 2: 55}, node=None)
    assert verdict(daemon) == (2, "fastest")
    assert "sbatch --nodes=1 --cpus-per-task=2" in daemon.ctl("scale", "t").stdout


def test_a_clock_is_chosen_for_the_latest_width_and_among_the_caps_that_ran(site):
    teach(site, {32: 1000, 8: 4000})
    teach(site, {8: 4010}, mhz=1500)
    assert best(site, choose=["clock"])["cores"] == 8
    assert best(site, choose=["clock"], cores=32)["cores"] == 32
    assert best(site, choose=["clock"], by="energy")["mhz"] == 1500


def test_a_cap_is_chosen_where_it_saves_energy_and_the_deadline_allows(site):
    teach(site, {64: 1000})
    teach(site, {64: 1030}, mhz=2000)
    teach(site, {64: 1150}, mhz=1500)
    assert best(site, by="time")["mhz"] is None
    assert best(site, by="energy")["mhz"] == 1500
    assert best(site, by="energy", deadline_s=1140)["mhz"] == 2000
    assert best(site, by="time", max_power_w=450)["mhz"] == 2000

    shown = site.ctl("rank", "t", "--by=energy", "--deadline=19m", "--choose=width,clock").stdout
    assert "sbatch --partition=main --nodes=1 --cpus-per-task=64 --cpu-freq=2000000 --time" in shown


def test_gpus_measure_the_width_where_they_differ(site):
    declare(site, "gpu", "g[1-2]", gpus=4)
    for gpus, cores, duration_s in (1, 8, 1000), (2, 12, 520), (4, 16, 480):
        teach(site, {cores: duration_s}, node="g1", gpus=gpus)
    teach(site, {64: 9000}, gpus=0)

    answer = scale(site)
    assert column(answer, "gpus") == {8: 1, 12: 2, 16: 4}
    assert column(answer, "efficiency")[16] == pytest.approx(1000 / 480 / 4, rel=0.15)
    assert "--cpus-per-task=12 --gpus=2" in site.ctl("scale", "t").stdout
    assert column(scale(site, node="std"), "gpus") == {64: 0}


def test_whatever_ran_the_table_is_short_and_the_advice_is_borne_out(site):
    print("seed", SEED)
    chance = random.Random(SEED)
    for task in map(str, range(12)):
        widths = chance.sample(range(1, 2000), chance.choice([1, 2, 5, 60]))
        for cores in widths:
            run = dict(cores=cores, node_count=-(-cores // 64), duration_s=50 + 1e5 / cores)
            run["peak_memory_bytes"] = chance.uniform(50, 60) * GIB
            site.call("observe", task=task, node="n01", **run)

        answer = scale(site, task, efficiency=chance.random())
        shown = [row["cores"] for row in answer["widths"]]
        assert shown == sorted(set(shown)) and shown[0] == min(widths) and len(shown) <= 24
        for row in answer["recommended"], best(site, task):
            assert min(widths) <= row["cores"] <= max(widths)
            assert row["memory_bound_bytes"] <= NODE["memory_bytes"]


def test_rank_finds_the_least_energy_within_the_deadline(site):
    declare(site, "lean", "l[01-32]", mhz=2000, idle_w=60, peak_w=250, partitions=["main"])
    clocks = {"std": [None, 2200, 1900, 1700], "lean": [None, 1800, 1600, 1400]}
    answers = [
        site.call("query", task="amdahl", node=node, size=1000, mhz=mhz, **width)
        for node in clocks
        for mhz in clocks[node]
        for width in ({"cores": 2**n, "node_count": max(1, 2**n // 64)} for n in range(4, 10))
    ]
    for deadline_s in 900, 1500, 86400:
        suit = [
            answer["energy_j"]
            for answer in answers
            if answer["duration_bound_s"] <= deadline_s
            and answer["memory_bound_bytes"] <= NODE["memory_bytes"]
        ]
        choice = best(site, "amdahl", by="energy", deadline_s=deadline_s)
        assert choice["energy_j"] == pytest.approx(min(suit), rel=0.011)
        assert choice["duration_bound_s"] <= deadline_s


def test_a_class_is_excluded_for_its_closest_miss(site):
    (miss,) = site.call("rank", task="cfd2", choose=["width"], deadline_s=60)["excluded"]
    bound_s = min(column(scale(site, "cfd2"), "duration_bound_s").values())
    assert (miss["reason"], miss["needed"]) == ("past_deadline", bound_s)


def test_rank_keeps_to_the_nodes_that_it_is_given(site):
    assert best(site, "amdahl", nodes="n[01-04]")["node_count"] == 4


def test_without_a_choice_a_ranking_has_no_more_members(site):
    (item,) = site.call("rank", task="amdahl")["ranking"]
    asked = site.call("query", task="amdahl", node="std", phases=False)
    assert item == asked | {"nodes": "n[01-32]", "node_total": 32}
    assert "sbatch" not in site.ctl("rank", "amdahl").stdout


def test_the_options_lead_to_the_class(site):
    def options(*words):
        done = site.ctl("rank", "amdahl", "std", "--choose", "width", "--json", *words)
        return json.loads(done.stdout)["ranking"][0]["sbatch"]

    declare(site, "other", "o[1-4]", partitions=["main"])
    assert options().startswith("--partition=main --exclude='o[1-4]' --nodes=8 --ntasks=512 --time")
    site.call("node.set", name="n[01-04]", partitions=["main", "debug"])
    site.call("node.set", name="n[05-32]", partitions=["main", "big $(one)"])
    assert options().startswith("--partition='big $(one)' --nodes=8 ")
    assert options("--partition", "debug").startswith("--partition=debug --nodes=4 ")
    assert " --cpu-freq=2000000" in options("--mhz", "2GHz")


def test_the_table_marks_its_rows(site):
    lines = site.ctl("scale", "amdahl", "n01").stdout.splitlines()
    rows = {int(line[1:].split()[0]): line for line in lines if "#" in line}
    assert rows[64].startswith("*") and rows[64].endswith("<- recommended")
    assert rows[1024].startswith("?") and rows[16].count("#") < rows[512].count("#")
    assert "No width" in site.ctl("scale", "amdahl", "--deadline", "1m", status=3).stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("scale amdahl --efficiency 70", "efficiency"),
        ("scale amdahl --requested-time 1h", "one width only"),
        ("scale amdahl nowhere", "nowhere"),
        ("rank amdahl --choose depth", "width"),
        ("rank amdahl --choose width --cores 4", "not both"),
        ("rank amdahl --choose clock --mhz 2GHz", "not both"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(site, words, message):
    assert message in site.ctl(*words.split(), status=1).stderr
