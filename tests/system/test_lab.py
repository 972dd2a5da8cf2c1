"""The lab's arithmetic. Its experiments take too long for a test."""

import pytest
from daemons import SOURCE


@pytest.fixture(autouse=True)
def lab_on_path(monkeypatch):
    monkeypatch.syspath_prepend(SOURCE)


def test_s_rank_gives_the_scores_of_the_papers_table():
    from lab.faults import hits, s_rank

    def score(fault, *metrics):
        return s_rank(hits([{"metric": metric} for metric in metrics], fault))

    memory, cpu, disk, net = (
        "memory/memory-used",
        "cpu/percent-user",
        "disk/disk_ops:read",
        "interface/if_octets:rx",
    )
    assert score("disk", memory, disk, net) == 2
    assert score("cpu-net", net, cpu, disk) == 5
    assert score("cpu-net", net, cpu, net, cpu) == 6
    assert score("cpu-step", disk, disk, cpu) == 1
    assert score("cpu") == 0


def test_each_kind_of_warning_is_counted():
    from lab.alarms import Course, verdict

    def steps(line):
        return {step for step, mark in enumerate(line) if mark == "#"}

    # A violation that is foreseen, one whose warning is late and lets go, a false warning, and a blip.
    course = Course(
        steps("          #### ##          ########                          #    "),
        steps("        #########             ###            ##                   "),
    )
    count, before, by_third, held, lead, blips, false, healthy = verdict(course, range(66))
    assert (count, before, by_third, held, blips) == (2, 1, 1, 1, 1)
    assert lead == "-0.5 (-3 to 2)"
    assert false == "1 of 3"
    assert healthy.startswith("2 of ")


def test_every_policy_meets_the_same_jobs_and_loads():
    from lab.workers import Pool

    in_turn, in_order = Pool(1), Pool(1)
    for _ in range(100):
        in_turn.step(None)
        in_order.step(in_order.workers)
    assert in_turn.job_times != in_order.job_times
    assert in_turn.next_arrival == in_order.next_arrival
    assert [each.taken for each in in_turn.workers] == [each.taken for each in in_order.workers]
