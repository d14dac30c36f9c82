"""What a job is given from one attempt to the next, on simulated jobs."""

import itertools

import pytest
from profd.snakemake._attempts import MEMORY, TIME, Attempts, first_amount, within

DEFAULT = 50


def play(own, first, needs, retries, says_why=True):
    """As Snakemake would. Returns what each attempt was given, and whether the last succeeded."""
    attempts, history = Attempts(), []
    for number in itertools.count(1):
        attempts.own = own(number - attempts.uncounted)
        attempts.given = attempts.retry() if history else first
        history.append(attempts.given)
        short = [name for name in needs if (attempts.given[name] or DEFAULT) < needs[name]]
        if not short:
            return history, True
        outcome = {MEMORY: "oom", TIME: "timeout"}[short[0]]
        attempts.fail(number, outcome if says_why else "failed")
        if retries + attempts.uncounted <= number - 1:
            return history, False


def amounts(memory, time):
    return {MEMORY: memory, TIME: time}


@pytest.mark.parametrize(
    "needs, retries, given",
    [
        ((10, 10), 0, [(10, 10)]),
        ((60, 10), 0, [(10, 10), (100, 10)]),
        ((10, 60), 0, [(10, 10), (10, 100)]),
        ((60, 60), 0, [(10, 10), (100, 10), (100, 100)]),
        ((300, 10), 2, [(10, 10), (100, 10), (200, 10), (400, 10)]),
    ],
)
def test_a_retry_raises_only_what_ran_out(needs, retries, given):
    own, advice = amounts(100, 100), amounts(10, 10)
    history, succeeded = play(lambda _: own, advice, amounts(*needs), retries)
    assert succeeded and history == [amounts(*pair) for pair in given]


def test_no_advice_fails_a_job_that_the_rule_would_have_finished(rng):
    def maybe():
        return rng.choice([None, rng.randint(1, 100)])

    rescued = 0
    for _ in range(3000):
        base, grows, retries = amounts(maybe(), maybe()), rng.randint(0, 1), rng.randint(0, 3)
        needs = amounts(rng.randint(1, 200), rng.randint(1, 200))

        def own(attempt):
            return {name: value and value * attempt**grows for name, value in base.items()}

        first = {name: first_amount(base[name], maybe(), maybe()) for name in base}
        history, succeeded = play(own, first, needs, retries, says_why=rng.random() < 0.5)
        if all((own(retries + 1)[name] or DEFAULT) >= needs[name] for name in needs):
            assert succeeded, (base, grows, retries, needs, history)
            rescued += len(history) > retries + 1
        assert len(history) <= 3 * (retries + 1)
    assert rescued > 10


def test_a_job_gets_more_than_its_rule_asks_only_if_it_is_expected_to_need_it():
    assert first_amount(100, 150, expected=90) == 100
    assert first_amount(100, 150, expected=110) == 150
    assert (first_amount(100, None, 110), first_amount(None, 150, 90)) == (100, 150)


def test_only_the_rule_itself_may_ask_for_more_than_the_partition_allows():
    assert [within(100, 150, own) for own in (None, 50, 120, 200)] == [None, 100, 120, 150]
    assert (within(100, 80, None), within(None, 150, 50)) == (80, 150)
