"""A file that is cut off or corrupt gives a ModelError with a line, or else a whole network."""

import random
import re
import warnings

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork, ModelError, TooLargeError
from bayesnet.formats import bif
from bayesnet.formats.regular_bif import read_regular
from tests.formats.samples import NAMED, SUFFIXES, collider, contents

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet.BayesNetWarning")
JUNK = [*'{}();,|"=%<>/\\&#_-09.e\n\0 é', "", "/*", "//", "nan", "1e999", "table", "default", "A"]


def saved(suffix, folder, description=""):
    collider(description=description).save(folder / f"a.{suffix}")
    return (folder / f"a.{suffix}").read_text("utf-8")


def mutants(text, count):
    draw = random.Random(len(text))
    for _ in range(count):
        parts = re.findall(draw.choice([r"(?s).", r"[\w.]+|\W", r".*\n"]), text)
        for _ in range(draw.choice([1, 1, 2, 4])):
            i, j = draw.randrange(len(parts)), draw.randrange(len(parts))
            parts[i] = draw.choice(["", parts[j], parts[i] * 2, draw.choice(JUNK)])
        yield "".join(parts)


def load_or_refuse(text, suffix):
    try:
        return bayesnet.loads(text, format=suffix)
    except ModelError as error:
        assert 1 <= error.line <= text.count("\n") + 1, error
        assert str(error).startswith(f"<text>:{error.line}: ")
        return None


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_cut_off_anywhere_is_refused(tmp_path, suffix):
    text = saved(suffix, tmp_path, "a description").rstrip()
    # Nothing marks the end of a UAI file, so a cut inside its last number can leave a number.
    last = text.rindex(" ") + 1 if suffix == "uai" else len(text) - 1 - text.endswith(";")
    for end in range(last + 1):
        assert load_or_refuse(text[:end], suffix) is None, text[:end]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_corrupt_file_is_refused_or_whole(tmp_path, suffix):
    for text in mutants(saved(suffix, tmp_path, "a description"), 400):
        if (net := load_or_refuse(text, suffix)) is not None:
            assert len(net.variables) == 3, text
            for name in net.variables:
                np.testing.assert_allclose(net.table(name).values.sum(axis=-1), 1)


RICH = """
variables:
  Mass: {bins: [1, 5], range: [0, 9], closed: left, counts: [1, 2, 5], label: Its mass, unit: kg}
  Size: {states: [s, l], values: [1, 2], labels: [S, L], table: [0.5, 0.5], color: "#102030"}
  Big: {states: [y, n], parents: [Size], table: {s: n, l: y}, group: G, position: [5, 9]}
  Harm: {states: [y, n], noisy_max: {absent: n, causes: {Big: {y: [0.5, 0.5]}}, leak: [0.1, 0.9]}}
  Depth: {bins: [5, 1], falling: true, closed: left, table: [0.2, 0.3, 0.5], label: Größe}
  Pain: {states: [n, y], noisy_max: {absent: n, causes: {Harm: {y: [0.5, 0.5]}}}}
  Act: {decision: [go, stay], parents: [Harm]}
  Gain: {parents: [Act, Big], utility: {"go, y": 5, _: -1}}
"""
CHAIN = """
plates: {t: 3}
variables:
  Start: {states: [y, n], table: [0.5, 0.5]}
  X[t]:
    states: [y, n]
    parents: Start, X[t-1]
    initial: {_: [0.5, 0.5]}
    table: {"y, y": [0.1, 0.9], _: [0.8, 0.2]}
  End: {states: [y, n], parents: "X[3]", table: {y: n, n: y}}
"""
SAMPLES = [*((RICH, suffix) for suffix in ("xmlbif", "net", "xdsl", "dne")), (CHAIN, "xdsl")]


@pytest.mark.parametrize(("sample", "suffix"), SAMPLES, ids=lambda value: value.split()[0])
def test_damage_to_looks_levels_rules_and_decisions_loses_no_node(tmp_path, sample, suffix):
    net = bayesnet.loads(sample)
    net.save(tmp_path / f"a.{suffix}")
    text = (tmp_path / f"a.{suffix}").read_text("utf-8").rstrip()
    for end in range(0, len(text) - 2, 7):
        assert load_or_refuse(text[:end], suffix) is None, text[:end]
    for mutant in mutants(text, 300):
        if (back := load_or_refuse(mutant, suffix)) is not None:
            declared = [each._model.with_utilities().variables for each in (net, back)]
            assert len(declared[0]) == len(declared[1]), mutant
            assert all(v.has_numbers or v.kind == "decision" for v in declared[1].values()), mutant


def first_parent_fastest(text):
    """The rows of C in bnlearn's order."""
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:-7], *(lines[-7 + row] for row in (0, 3, 1, 4, 2, 5)), lines[-1]])


def padded_keys(text):
    """The rows as pgmpy spaces them."""
    return re.sub(r"  \((.*)\) ", r"    ( \1 ) ", text)


def as_agrum(text):
    text = text.replace("network collider {", 'network "collider" {\n// written by aGrUM')
    return re.sub(r"(?<=\d),", "", text).replace(" [ ", "[").replace(" ]", "]")


def test_the_bif_shortcut_reads_every_number_as_python_does():
    draw = random.Random(0)
    spellings = [f"{{:.{digits}{style}}}" for digits in range(3, 20) for style in "fe"]
    numbers = [draw.choice(spellings).format(draw.random() ** 8) for _ in range(2000)]
    rows = "".join(f"(s{i}) {x}, {1 - float(x)};" for i, x in enumerate(numbers))
    states = ", ".join(f"s{i}" for i in range(len(numbers)))
    model = read_regular(
        f"network n {{ }} variable A {{ type discrete [2000] {{ {states} }}; }}"
        "variable B { type discrete [2] { y, n }; }"
        f"probability (A) {{ table 1{' 0' * 1999}; }} probability (B | A) {{ {rows} }}"
    )
    assert model.variables["B"].table[:, 0].tolist() == list(map(float, numbers))


@pytest.mark.parametrize("layout", [str, first_parent_fastest, padded_keys, as_agrum])
def test_the_bif_shortcut_never_differs_from_the_full_reader(tmp_path, layout):
    text = layout(saved("bif", tmp_path))
    assert read_regular(text) is not None
    rounded = [text.replace("0.75", number) for number in ("0.7499", "0.745")]
    for mutant in [text, *rounded, *mutants(text, 2000)]:
        if (quick := read_regular(mutant)) is not None:
            with warnings.catch_warnings(action="error"):
                full = bif.read(mutant, "a.bif")
            assert quick.name == full.name, mutant
            assert contents(BayesianNetwork._of(quick)) == contents(BayesianNetwork._of(full))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("0.65", r'row "(no, x|1, 0)": the probabilities add up to 1\.05'),
        ("-0.6", "is negative"),
        ("0.6x", '"0.6x" is not a number'),
        ("0_6", '"0_6" is not a number'),
        ("nan", "not a finite number"),
    ],
)
def test_a_wrong_number_is_named_with_its_line(tmp_path, suffix, wrong, cause):
    if (suffix, wrong) == ("net", "0.65"):
        pytest.skip("Hugin takes such a row for weights")
    text = saved(suffix, tmp_path)
    (tmp_path / f"a.{suffix}").write_text(text.replace("0.6", wrong), "utf-8")
    with pytest.raises(ModelError, match=cause) as error:
        bayesnet.load(tmp_path / f"a.{suffix}")
    assert error.value.file == str(tmp_path / f"a.{suffix}")
    assert "0.6" in text.splitlines()[error.value.line - 1]


@pytest.mark.parametrize("suffix", NAMED)
def test_an_unknown_parent_gets_the_nearest_spelling(tmp_path, suffix):
    collider(names=("Rain", "B", "C")).save(tmp_path / f"a.{suffix}")
    before, mark, after = (tmp_path / f"a.{suffix}").read_text("utf-8").partition("<extensions>")
    text = "Rian".join(before.rsplit("Rain", 1)) + mark + after
    with pytest.raises(ModelError, match=r'C: unknown parent "Rian"\. Did you mean "Rain"'):
        bayesnet.loads(text, format=suffix)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("xmlbif", "<a>" * 100_000),
        ("xdsl", "<a>" * 65),
        ("dne", "bnet a {" * 100_000),
        ("net", "node A { states = " + "(" * 65 + '"a"' + ")" * 65 + "; }"),
    ],
    ids=lambda value: value[:6],
)
def test_deep_nesting_is_refused(suffix, text):
    with pytest.raises(TooLargeError, match="64 levels"):
        bayesnet.loads(text, format=suffix)


PARENTS = [f"P{number}" for number in range(40)]
WIDE = {
    "bif": "".join(
        f"variable {name} {{ type discrete [2] {{a, b}}; }}\n" for name in [*PARENTS, "C"]
    )
    + "".join(f"probability ({name}) {{ table 0.5, 0.5; }}" for name in PARENTS)
    + f"probability (C | {', '.join(PARENTS)}) {{ default 0.5, 0.5; }}",
    "xdsl": "<smile><nodes>"
    + "".join(
        f'<cpt id="{name}"><state id="a"/><state id="b"/><probabilities>1 0</probabilities></cpt>'
        for name in PARENTS
    )
    + f'<cpt id="C"><state id="a"/><state id="b"/><parents>{" ".join(PARENTS)}</parents>'
    + "<probabilities/></cpt></nodes></smile>",
    "uai": f"BAYES 41 {'2 ' * 41} 1 41 {' '.join(map(str, range(41)))}",
}


@pytest.mark.parametrize("suffix", WIDE)
def test_a_table_of_forty_parents_is_refused_before_it_is_made(suffix):
    with pytest.raises(TooLargeError, match="40 parents"):
        bayesnet.loads(WIDE[suffix], format=suffix)


def test_many_tables_just_under_the_limit_are_refused_together():
    text = WIDE["bif"].partition("probability (P25)")[0] + "".join(
        f"probability ({name} | {', '.join(PARENTS[:25])}) {{ default 0.5, 0.5; }}"
        for name in [*PARENTS[25:], "C"]
    )
    with pytest.raises(TooLargeError, match="at least 268,435,506 entries together"):
        bayesnet.loads(text, format="bif")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("run", [" ", "/* ", '"\\', "(", "probability (a) { property }", "1"])
def test_a_long_run_of_one_thing_is_refused_without_backtracking(suffix, run):
    with pytest.raises((ModelError, TooLargeError)):
        bayesnet.loads("network n {\n}\n" + run * 100_000, format=suffix)
