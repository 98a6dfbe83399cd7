"""The commands `predict` and `sample`, which write tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from bayesnet.base.text import counted
from bayesnet.cli import options as given
from bayesnet.cli.data_file import BY, Rows, read_index, report_absent
from bayesnet.cli.net_file import NetAndFindings, NetBesideTable
from bayesnet.cli.options import Texts, flag, option, repeated
from bayesnet.cli.printing import say
from bayesnet.formats.losses import overwriting

if TYPE_CHECKING:
    import pandas as pd


def _checked(out: Path | None) -> Path | None:
    from bayesnet.cli.tables.writing import check_suffix

    check_suffix(given.writable(out))
    return out


_OUT = given.output(
    "A .csv, .tsv, .csv.gz, .xlsx or .parquet file; else CSV is printed.", None, _checked
)
_AS_DATA = option(
    "--as-data/--as-states",
    "Numbers or the names of bins; by default numbers for a variable with a type.",
)


def predict(
    net: NetBesideTable,
    rows: Rows,
    target: str = option("--target X", "The variable to predict.", ...),
    out: Path | None = _OUT,
    as_data: bool | None = _AS_DATA,
    past: bool = flag("--past", "With --index: predict each row from those before it."),
    skip_unknown: bool = given.SKIP_UNKNOWN,
    max_memory: float = given.MAX_MEMORY,
    max_operations: float = given.MAX_OPERATIONS,
) -> None:
    """Add the target's posterior to each row of a table."""
    from bayesnet.data.frames import Names
    from bayesnet.data.typed import gives_values

    network = net.load()
    variables = rows.variables(network)
    names = Names(variables)
    target = names.respelled(target)
    network.states(target)  # raises for an unknown name, with the nearest spelling
    variable = network._model.find(target)[0]
    typed = rows.read(variables)
    if not typed.is_whole and out and out.exists() and out.samefile(rows.path):
        raise overwriting(str(out), "its title, or its other cells outside the table")
    table = typed.without(c for c in typed.cells if names.find(c) == target and not rows.index)
    frame, options = rows.frame(table, variables, unknown="skip" if skip_unknown else "error")
    options |= {"past": past, "max_memory": max_memory}
    posteriors = network.predict_proba(frame, target, **options)
    posteriors.columns = posteriors.columns if variable.is_number else variable.states
    report_absent(variables, table, target)
    result = typed.cells.astype(object)
    if typed.row_names is not None:
        result.insert(0, "", typed.row_names.astype(object))
    best = posteriors.dropna().idxmax(axis=1)
    is_mean = variable.is_number and as_data is not False
    if is_mean or (gives_values(variable, as_data) and (as_data or variable.scale.bins)):
        best = network.predict(frame, target, as_data=True, **options)
    result[f"predicted {target}"] = best
    posteriors = posteriors.rename(columns=lambda state: f"P({target}={state})")
    _write(result.drop(columns=posteriors.columns, errors="ignore").join(posteriors), out)


def sample(
    net: NetAndFindings,
    n: int = option("--rows -n N", "How many.", 1000, min=0),
    out: Path | None = _OUT,
    as_data: bool | None = _AS_DATA,
    index: Texts = repeated("--index PLATE=COLUMN", "Long format: N runs, a row for each member."),
    by: str | None = option("--by COLUMN", BY),
    seed: int | None = given.seed(None),
    max_memory: float = given.MAX_MEMORY,
    max_operations: float = given.MAX_OPERATIONS,
) -> None:
    """Draw independent rows from a network, given any evidence."""
    network, evidence = net.load_with_evidence()
    members = read_index(index, lambda plate: True) or None
    rows = network.sample(
        n, evidence, seed, as_data=as_data, index=members, by=by, max_memory=max_memory
    )
    _write(rows, out)


def _write(frame: "pd.DataFrame", out: Path | None) -> None:
    from bayesnet.cli.tables.writing import write_table

    write_table(frame, out)
    if out is not None:
        say(f"Wrote {out}: {counted(len(frame), 'row')}")
