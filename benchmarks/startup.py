"""What a new process costs: the first query from the shell."""

import subprocess
import sys

from benchmarks.common import duration, median_seconds, print_table

JOBS = {
    "`import numpy, pandas, networkx`": ["-c", "import numpy, pandas, networkx"],
    "`import pyagrum`": ["-c", "import pyagrum"],
    "`import bayesnet`": ["-c", "import bayesnet"],
    "`bayesnet query`": ["-m", "bayesnet", "query", "sprinkler", "P(Rain | GrassWet=yes)"],
}


def seconds_for(arguments: list[str]) -> float:
    command = [sys.executable, *arguments]
    return median_seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def main() -> None:
    rows = [[job, duration(seconds_for(arguments))] for job, arguments in JOBS.items()]
    print_table("A new process", ["job", "time"], rows)


if __name__ == "__main__":
    main()
