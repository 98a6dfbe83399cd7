"""Whatever Python hands the native module, it gets an answer or an exception."""

import multiprocessing
import pickle
import threading
from contextlib import suppress

import _bayesnet_native as native
import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesnet
from tests.inference.test_cases import all_pairs

REFUSALS = ValueError, TypeError, OverflowError, KeyError, AttributeError, MemoryError

# Two coins, and how many of them are heads.
COINS = [[2, 2, 3], [0, 1, 2, 5], [0, 1, 0, 1, 2], [0, 0, 1], [0, 2, 5], [0, 0, 1], 3, True]
VALUES = np.array([0.3, 0.7, 1, 1, 1])
STRANGE = [None, -1, 0, 1, 2, 3, 2**31, 2**70, 0.5, np.nan, "a", (), (0, 0), (7,), [], [1.0], {}]
STRANGE += [
    {0: 5},
    {1: [1.0]},
    {2: [np.inf, -1, np.nan]},
    np.zeros((2, 2)),
    np.zeros((0, 300), int),
]


def coins():
    return native.Factors(native.Graph(*COINS), VALUES)


def damaged(arguments, random):
    arguments, at = list(arguments), random.integers(len(arguments))
    strange = STRANGE[random.integers(len(STRANGE))]
    if isinstance(arguments[at], list) and arguments[at] and random.random() < 0.8:
        arguments[at] = list(arguments[at])
        arguments[at][random.integers(len(arguments[at]))] = strange
    else:
        arguments[at] = strange
    return arguments


def test_the_coins_are_read_as_meant():
    factors = coins()
    program = native.plan(factors, {}, (2,), (), (), True, False)
    assert_allclose(
        native.run(factors, program, [], False, False, 1, None).result(), [0.09, 0.42, 0.49]
    )


def test_damaged_arguments_never_crash():
    random, outcomes = np.random.default_rng(0), set()

    def call(function, *arguments):
        return function(
            *(damaged(arguments, random) if arguments and random.random() < 0.15 else arguments)
        )

    for _ in range(4000):
        reached = 0
        with suppress(*REFUSALS), np.errstate(all="ignore"):
            graph = call(native.Graph, *COINS)
            factors, reached = call(native.Factors, graph, VALUES), 1
            program = call(native.plan, factors, {2: 1, 0: [1, 2]}, (), (), None, False, True)
            call(native.simplify, factors, program, [1, [1, 2]], True, True)
            order, _, sliced = native.Tree(program).recipe()
            program, reached = call(native.replan, graph, program, order, None, sliced), 2
            finished = call(native.run, factors, program, [1, [1, 2]], True, False, 2, None)
            finished.marginals()
            call(finished.derivatives, [1], 0.0, False)
            call(finished.add_counts, np.zeros(5), [1.0])
            call(finished.states, np.full((3, 2), 0.5))
            program = call(native.plan, factors, {2: -2}, (0,), (), (), False, False)
            call(native.replan, graph, program, *native.Tree(program).recipe())
            call(native.run_lanes, factors, program, np.array([[0, -1, 2]]), True).result()
            reached = 3
        outcomes.add(reached)
    assert outcomes == {0, 1, 2, 3}


def test_objects_that_were_not_made_by_the_module_are_refused():
    for call in (
        native.Pass,
        lambda: native.Tree(native.Program()),
        lambda: native.run(coins(), native.Program(), [], False, False, 1, None),
    ):
        with pytest.raises(ValueError):
            call()


def test_a_program_runs_only_on_its_own_graph():
    program = native.plan(coins(), {}, (2,), (), (), True, False)
    with pytest.raises(ValueError, match="another graph"):
        native.run(coins(), program, [], False, False, 1, None)
    with pytest.raises(TypeError):
        pickle.dumps(program)


def test_totals_must_be_contiguous_floats():
    factors = coins()
    program = native.plan(factors, {2: 1}, (), (), (), False, False)
    finished = native.run(factors, program, [1], True, False, 1, None)
    for totals in (
        np.zeros(10)[::2],
        np.zeros(5, np.float32),
        np.zeros(4),
        np.broadcast_to(0.0, 5),
    ):
        with pytest.raises(ValueError, match="contiguous"):
            finished.add_counts(totals, [1.0])


def answer_in_a_child(net, evidence, sender):
    with bayesnet.resources(threads=2):
        sender.send(net.query("R1", evidence)["yes"])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_fork_works_while_other_threads_compute():
    (net, evidence), stop = all_pairs(23), threading.Event()
    expected = net.query("R0", evidence)["yes"]

    def keep_busy():
        with bayesnet.resources(threads=2):
            while not stop.is_set():
                net.query("R0", evidence)

    context, busy = multiprocessing.get_context("fork"), threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(3):
            receiver, sender = context.Pipe(duplex=False)
            child = context.Process(target=answer_in_a_child, args=(net, evidence, sender))
            child.start()
            assert receiver.poll(120)
            assert receiver.recv() == pytest.approx(expected)
            child.join()
    finally:
        stop.set()
        busy.join()
