"""One contestant's sitting. It imports its own library and nothing else that is slow."""

import json
import sys
import time


def with_bayesnet(path: str, queries: list, findings: list) -> tuple[float, list]:
    import bayesnet

    began = time.perf_counter()
    net = bayesnet.load(path)
    answers = [net.query(target, evidence).values for target, evidence in queries]
    for evidence in findings:
        answers += [each.values for each in net.marginals(evidence).values()]
    return time.perf_counter() - began, answers


def with_pyagrum(way: str, path: str, queries: list, findings: list) -> tuple[float, list]:
    import pyagrum as gum

    gum.setNumberOfThreads(1)
    began = time.perf_counter()
    net = gum.loadBN(path)
    engine, answers = getattr(gum, way)(net), []
    for target, evidence in queries:
        engine.setEvidence(evidence)
        engine.setTargets({target})
        engine.makeInference()
        answers.append(engine.posterior(target).toarray())
    engine = gum.LazyPropagation(net)
    for evidence in findings:
        engine.setEvidence(evidence)
        engine.makeInference()
        answers += [engine.posterior(node).toarray() for node in range(net.size())]
    return time.perf_counter() - began, answers


if __name__ == "__main__":
    way, path, asked = sys.argv[1:]
    with open(asked) as file:
        job = path, *json.load(file)
    seconds, answers = with_bayesnet(*job) if way == "bayesnet" else with_pyagrum(way, *job)
    json.dump([seconds, [float(answer[0]) for answer in answers]], sys.stdout)
