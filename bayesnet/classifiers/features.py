"""From training rows to a Schema. `Kinds` says what each column is; only the cuts are our own."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, listing, quoted
from bayesnet.classifiers.gaussian import Gaussian
from bayesnet.classifiers.inputs import CLASS
from bayesnet.classifiers.member import even_handed
from bayesnet.classifiers.schema import Schema, unused_name
from bayesnet.data import binning
from bayesnet.data.counting import count
from bayesnet.data.encoding import EMPTY, as_numbers, encode
from bayesnet.data.kinds import MANY, NO_VALUES, Kinds, Measure, measure_of, with_bins, with_states
from bayesnet.data.partitions import Partitions
from bayesnet.data.survey import FEW, Survey, merge_surveys, name_states, survey_column
from bayesnet.data.weights import Weighted
from bayesnet.errors import EvidenceError, warn
from bayesnet.model.bins import Bins
from bayesnet.model.scale import Scale
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import Variable

NumericAs = Literal["bins", "gaussian", "levels"]
"""What measurements become: supervised bins, normals, or fine bins for an ensemble to join."""

_LEVELS = tuple(f"\0{number}" for number in range(256))  # names that no user sees or writes
_NO_STATES = ("(no values)",)  # for a column that was empty throughout: a variable needs a state
_DECLARE = "declare it numeric (numeric_columns=, --numeric)"


class _CellError(EvidenceError, TypeError):
    """A cell that holds a collection, for which scikit-learn's users expect a TypeError."""


def infer_schema(
    parts: Partitions,
    labels: Sequence[Hashable],
    y: Any,
    classes: Any,
    named_numeric: Collection[str],
    numeric_as: NumericAs,
    total_weight: float,
) -> Schema:
    """The variables for these Weighted rows. `classes` may add to those that occur."""
    surveys, found, rows = _survey(parts, list(map(str, labels)))
    target, every_class = _target(_class_name(y, labels, parts), found, classes)
    if classes is None:
        _check_classes(len(every_class), rows)
    categories, measures = _sorted_out(surveys, named_numeric, numeric_as)
    variables = {name: _categorical(name, surveys[name]) for name in categories}
    gaussian = [Gaussian.of(*each) for each in measures.items() if numeric_as == "gaussian"]
    if measures and not gaussian:
        counts = dict(zip(measures, parts.sum(_count_by_value, measures, target), strict=True))
        # Uneven weights, such as boosting's, leave too few effective rows to pay for any cut.
        to_rows = max(rows / total_weight, 1)
        for name, measure in measures.items():
            variables[name] = _binned(name, measure, counts[name] * to_rows, numeric_as)
        if all(len(variable.states) == 1 for variable in variables.values()):
            # No cut paid for itself, as with a rare class, and every row would get one answer.
            variables |= {n: _binned(n, m, counts[n], "quartiles") for n, m in measures.items()}
    features = [variables[name] for name in surveys if name in variables]
    return Schema(target, every_class, features, gaussian, set(measures), tuple(labels))


def widen_schema(schema: Schema, parts: Partitions, classes: Any) -> Schema:
    """The schema with the classes and the states that further rows bring. Bins stay as they are."""
    surveys, found, _ = _survey(parts, schema.names)
    measures = {name: _named_measure(name, surveys[name]) for name in schema.measured}
    gaussian = [
        Gaussian.of(each.name, measures[each.name]) if each.origin is None else each
        for each in schema.gaussian
    ]
    target, every_class = _target(schema.target.name, schema.classes, found, classes)
    features = [
        feature if feature.name in schema.measured else _widened(feature, surveys[feature.name])
        for feature in schema.features
    ]
    return replace(schema, target=target, classes=every_class, features=features, gaussian=gaussian)


def _survey(parts: Partitions, names: list[str]) -> tuple[dict[str, Survey], np.ndarray, int]:
    """One pass over the rows: each column's survey, the classes, and the number of rows."""
    surveys, classes, rows = parts.map(_survey_part, names).reduce(_merged)
    if not rows:
        raise EvidenceError(
            "There is nothing to learn from: X has no rows, or every weight is zero"
        )
    return dict(zip(names, surveys, strict=True)), classes, rows


def _survey_part(part: Weighted, names: list[str]) -> tuple[Any, ...]:
    frame, weights = part
    try:
        surveys = [survey_column(frame[name], weights) for name in names]
    except EvidenceError as error:
        raise _CellError(f"{error}: the argument must be a string or a number there") from None
    return surveys, frame[CLASS].drop_duplicates().to_numpy(), len(frame)


def _merged(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    surveys, classes, rows = zip(first, second, strict=True)
    return merge_surveys(*surveys), pd.unique(np.concatenate(classes)), sum(rows)


def _sorted_out(
    surveys: dict[str, Survey], named: Collection[str], numeric_as: NumericAs
) -> tuple[list[str], dict[str, Measure]]:
    """The columns whose values are states, and those of numbers. The others are left out."""
    unnamed = {name: column for name, column in surveys.items() if name not in named}
    kinds = Kinds.of(unnamed)
    empty = [name for name, reason in kinds.left_out.items() if reason == NO_VALUES]
    _check_columns(kinds, surveys)
    cut = [n for n in kinds.categories if _is_worth_cutting(surveys[n].numbers, numeric_as)]
    measures = kinds.measures | {n: _named_measure(n, surveys[n]) for n in [*named, *cut]}
    categories = [name for name in kinds.categories if name not in measures]
    return categories + empty, {name: measures[name] for name in surveys if name in measures}


def _is_worth_cutting(numbers: np.ndarray | None, numeric_as: NumericAs) -> bool:
    """Whether a column of few numbers is cut too, since the class shows where."""
    if numbers is None:
        return False
    if numeric_as == "levels" and len(np.unique(numbers.astype(np.float64))) > 2:
        return True
    return bool((numbers != numbers.round()).any())


def _named_measure(name: str, column: Survey) -> Measure:
    if (measure := measure_of(column, named=True)) is None:
        as_numbers(pd.Series(column.used, name=name))  # raises, and names the stray value
    assert measure is not None
    return measure


def _categorical(name: str, column: Survey) -> Variable:
    variable = with_states(Variable(name), column)
    return variable if variable.states else Variable(name, states=_NO_STATES)


def _widened(feature: Variable, column: Survey) -> Variable:
    if feature.states == _NO_STATES:
        return _categorical(feature.name, column)
    known = feature.states
    if not (new := [state for state in column.states(feature.name) if state not in known]):
        return feature
    states = name_states([*known, *new], feature.name, declared=column.declared)
    holds_numbers = column.numbers is not None and not column.declared
    if holds_numbers and _look_measured(states) and not _look_measured(known):
        raise EvidenceError(
            f"The column {quoted(feature.name)} held categories in the first batch, and now looks "
            "numeric. Start again with it in numeric_columns or, for codes, make it a categorical"
        )
    return Variable(feature.name, states=states)


def _look_measured(states: Sequence[str]) -> bool:
    return len(states) > FEW or any("." in state for state in states)


def _target(name: str, *groups: Any) -> tuple[Variable, np.ndarray]:
    """The class variable, and the classes of these groups in scikit-learn's order."""
    try:
        classes = np.unique(np.concatenate([np.asarray(g) for g in groups if g is not None]))
    except TypeError:
        raise EvidenceError(
            "Unknown label type: the classes mix text and numbers. Convert y with astype(str)"
        ) from None
    if classes.dtype == object and not isinstance(classes[0], str):
        classes = pd.Series(classes).infer_objects().to_numpy()
    column = pd.Series(classes)
    states = name_states(column, "y", declared=True)
    variable = Variable(name, states=states)
    if len(states) < len(classes):  # spellings that look the same are one class
        codes = encode(column, variable.state_index)
        if codes.min() < 0:
            raise EvidenceError("The target y has a blank category. Remove it")
        classes = classes[np.unique(codes, return_index=True)[1]]
    return variable, classes


def _class_name(y: Any, labels: Sequence[Hashable], parts: Partitions) -> str:
    """The name of y, if it has one, set apart from those of the columns."""
    label = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    if label is None or not (target := str(label)).strip():
        return unused_name("class", labels)
    if (name := unused_name(target, labels)) != target and not parts.sum(_differing, target):
        raise EvidenceError(
            f"The column {quoted(target)} of X is y itself, so every score would be perfect. "
            "Drop it from X"
        )
    return name


def _differing(part: Weighted, name: str) -> int:
    """In how many rows the column is not the class."""
    return int((part.frame[name].astype(str) != part.frame[CLASS].astype(str)).sum())


def _count_by_value(
    part: Weighted, measures: dict[str, Measure], target: Variable
) -> list[np.ndarray]:
    """For each column, the rows of each class at each of its values, or just below it."""
    classes, width = encode(part.frame[CLASS], target.state_index), len(target.states)
    counts = []
    for name, measure in measures.items():
        checked_shape(name, shape := (max(len(measure.values), 1), width))
        numbers = as_numbers(part.frame[name], dated=measure.dated)
        above = np.where(np.isnan(numbers), EMPTY, np.searchsorted(measure.values[:-1], numbers))
        counts.append(count([above, classes], shape, part.weights))
    return counts


def _binned(name: str, measure: Measure, counts: np.ndarray, numeric_as: str) -> Variable:
    values, rows = measure.values, counts.sum(axis=1)
    if numeric_as == "levels":
        cuts = binning.fine_cuts(values, even_handed(counts.T)[: len(values)], len(_LEVELS))
    elif numeric_as == "quartiles":
        cuts = binning.fine_cuts(values, rows[: len(values)], 4)
    else:
        cuts = binning.supervised_cuts(values, counts)
    cuts = binning.clear_of_lone_values(cuts, values, rows)
    if measure.type == "date":
        cuts = tuple(np.floor(cuts).tolist())
    if numeric_as != "levels":
        means = binning.bin_means(values, rows, cuts)
        return with_bins(Variable(name), measure, cuts, means)
    # Levels are joined before they are shown, and naming hundreds would take most of a small fit.
    scale = Scale(Bins(cuts), binning.bin_means(values, rows, cuts, 0), type=measure.type)
    return Variable(name, states=_LEVELS[: len(cuts) + 1], scale=scale)


def _check_classes(classes: int, rows: int) -> None:
    """Warn of a target with nearly as many classes as rows.

    With over a thousand it is refused, since its predictions would take rows × rows of memory.
    """
    cause = (
        f"The target y has {classes:,} classes in {counted(rows, 'row')}: it looks like an "
        "identifier or a measurement. Check that it is the class, and group its values"
    )
    if classes > max(MANY, rows / 2):
        raise EvidenceError(cause)
    if classes > max(FEW, rows / 2):
        warn(cause)


def _check_columns(kinds: Kinds, surveys: dict[str, Survey]) -> None:
    """Warn of each kind of doubt, and raise if every column is left out."""
    if left_out := {name: why for name, why in kinds.left_out.items() if why != NO_VALUES}:
        hints = [f"In {name}, {why}. " for name, why in left_out.items() if "identifier" not in why]
        cause = (
            "what looks like an identifier, with too many distinct values to learn from: "
            f"{listing(left_out)}. {''.join(hints[:3])}Drop it, or group its values"
        )
        if len(left_out) == len(surveys):
            raise EvidenceError(f"The features are only {cause}")
        warn(f"Leaving out {cause}")
    numbers = [name for name, measure in kinds.measures.items() if not measure.dated]
    if spelled := [name for name in numbers if surveys[name].numbers is None]:
        warn(
            f"Numbers are stored as text, and are read as numbers, in: {listing(spelled)}. "
            f"To confirm this, {_DECLARE}; to keep codes, make the column a categorical"
        )
