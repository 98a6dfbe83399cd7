"""A sitting in a new process: load a network, ask 200 queries, and all the marginals five times."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import bayesnet
from benchmarks import questions
from benchmarks.common import duration, geometric_mean, network_path, print_table, timed

NETWORKS = [
    "asia",
    "insurance",
    "alarm",
    "hailfinder",
    "hepar2",
    "win95pts",
    "water",
    "andes",
    "pigs",
    "munin",
]
QUERIES, MARGINALS, TRIES = 200, 5, 3
CONTESTANT = str(Path(__file__).with_name("sitter.py"))


def sit(way: str, *files: Path) -> tuple[float, float, list[float]]:
    """The seconds once imported, those of the whole process, and the answers."""
    command = [sys.executable, CONTESTANT, way, *map(str, files)]
    whole, output = timed(lambda: subprocess.check_output(command))
    seconds, answers = json.loads(output)
    return seconds, whole, answers


def best_of(ways: list[str], *files: Path) -> tuple[float, float, list[float]]:
    """The fastest way gets further tries, unless it is slow."""
    tries = {way: [sit(way, *files)] for way in ways}
    way = min(ways, key=lambda way: tries[way][0][0])
    if tries[way][0][0] < 2:
        tries[way] += [sit(way, *files) for _ in range(TRIES - 1)]
    seconds, wholes, answers = zip(*tries[way], strict=True)
    return min(seconds), min(wholes), answers[0]


def main() -> None:
    rows, ratios = [], []
    for name in NETWORKS:
        net = bayesnet.load(network_path(name))
        queries = questions.typical(net, QUERIES)
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, f"{name}.bif"), Path(folder, "asked.json")
            files[0].write_bytes(gzip.decompress(network_path(name).read_bytes()))
            files[1].write_text(json.dumps([queries, [seen for _, seen in queries[:MARGINALS]]]))
            ours = best_of(["bayesnet"], *files)
            theirs = best_of(["VariableElimination", "LazyPropagation"], *files)
        np.testing.assert_allclose(theirs[2], ours[2], atol=1e-4)  # pyAgrum reads float32
        ratios.append((theirs[0] / ours[0], theirs[1] / ours[1]))
        cells = [(duration(ours[i]), duration(theirs[i]), f"{ratios[-1][i]:.1f}×") for i in (0, 1)]
        rows.append([name, *cells[0], *cells[1]])
    for label, summary in (("geometric mean", geometric_mean), ("lowest", min)):
        imported, whole = (f"{summary(each):.1f}×" for each in zip(*ratios, strict=True))
        rows.append([label, "", "", imported, "", "", whole])
    header = ["network", "bayesnet", "pyAgrum", "speed-up"]
    print_table("A sitting", [*header, *(f"{each}, with imports" for each in header[1:])], rows)


if __name__ == "__main__":
    main()
