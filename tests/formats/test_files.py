"""Suffixes, gzip, encodings, the limit on size and the examples."""

import gzip

import pytest

import bayesnet
from bayesnet import ModelError, TooLargeError, formats
from bayesnet.base import limits
from tests.formats.samples import collider, contents


@pytest.mark.parametrize(
    "name", ["a.yml", "a.YAML.gz", "a.b.BIF", "a.bif.GZ", "a.xml", "a.bifxml.gz", "a.Net", "a.dnet"]
)
def test_the_suffix_picks_the_format_in_any_case_and_under_gzip(tmp_path, name):
    collider().save(tmp_path / name)
    assert contents(bayesnet.load(str(tmp_path / name))) == contents(collider())
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.lower().endswith(".gz")


def test_a_gzipped_file_holds_neither_its_name_nor_the_time(tmp_path):
    collider().save(tmp_path / "a.bif.gz")
    assert (tmp_path / "a.bif.gz").read_bytes()[3:8] == bytes(5)


@pytest.mark.parametrize("name", ["a.txt", "a", "a.gz", "bif"])
def test_an_unknown_suffix_lists_the_known_ones(tmp_path, name):
    with pytest.raises(ModelError, match=r"suffix.*\.yaml, \.yml, \.bif"):
        collider().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        bayesnet.load(tmp_path / "absent.bif.gz")


def test_loads_checks_its_arguments():
    with pytest.raises(ModelError, match='Did you mean "xdsl"'):
        bayesnet.loads("", format="xdls")
    with pytest.raises(ModelError, match="takes text, not bytes"):
        bayesnet.loads(b"", format="bif")
    with pytest.raises(ModelError, match="only a YAML file has plates"):
        bayesnet.loads("", format="bif", plates={"student": 3})


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "xdsl", "dne"])
@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_byte_order_mark_and_other_line_ends_change_nothing(tmp_path, suffix, ending):
    path = tmp_path / f"a.{suffix}"
    collider().save(path)
    data = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", ending)
    path.write_bytes(data)
    assert contents(bayesnet.load(path)) == contents(collider())
    assert contents(bayesnet.loads(data.decode(), format=suffix)) == contents(collider())
    with pytest.raises(ModelError) as error:
        bayesnet.loads(data.decode().replace("0.75", "-0.75"), format=suffix)
    assert b"0.75" in data.splitlines()[error.value.line - 1]


def test_text_that_is_not_utf8_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.bif").write_bytes("network n {\n}\nvariable é {".encode("latin-1"))
    with pytest.raises(ModelError, match=r"a\.bif:3: the byte 0xe9 is not UTF-8"):
        bayesnet.load(tmp_path / "a.bif")


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data[:20] + data[25:], gzip.decompress],
    ids=["cut off", "bytes lost", "not gzipped"],
)
def test_a_damaged_gzip_file_is_a_model_error(tmp_path, damage):
    path = tmp_path / "a.bif.gz"
    collider().save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match="cut off, damaged or not gzipped"):
        bayesnet.load(path)


def test_a_gzip_bomb_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    # Reading on to the damaged end would raise a ModelError.
    (tmp_path / "a.bif.gz").write_bytes(gzip.compress(b" " * 2**22) + b"damage")
    with pytest.raises(TooLargeError, match="limit of 1 MiB"):
        bayesnet.load(tmp_path / "a.bif.gz")
    with pytest.raises(TooLargeError):
        bayesnet.loads(" " * 2**21, format="bif")


def test_a_file_too_large_to_load_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    (tmp_path / "a.bif").write_text("before")
    with pytest.raises(TooLargeError, match="would pass the limit"):
        collider().save(tmp_path / "a.bif")
    assert (tmp_path / "a.bif").read_text() == "before"


def test_examples_are_found_by_name():
    assert "sprinkler" in formats.example_names()
    assert "Rain" in bayesnet.example("sprinkler").variables
    with pytest.raises(ModelError, match=r'Did you mean "sprinkler"\? The examples: '):
        bayesnet.example("sprinklr")
    with pytest.raises(ModelError, match="no example"):
        bayesnet.example("../networks/sprinkler")


@pytest.mark.parametrize("suffix", ["yaml", "bif", "xmlbif", "net", "xdsl", "dne"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_a_file_is_read_in_the_encoding_given(tmp_path, suffix, encoding):
    path = tmp_path / f"a.{suffix}"
    collider(description="5 € for a café").save(path)
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    assert bayesnet.load(path, encoding=encoding).description == "5 € for a café"


def test_a_wrong_encoding_names_the_argument(tmp_path):
    (tmp_path / "a.net").write_bytes(b'net { name = "caf\xe9"; }')
    with pytest.raises(ModelError, match='encoding="cp1252"') as error:
        bayesnet.load(tmp_path / "a.net")
    assert "--encoding cp1252" in error.value.remedy.in_shell
    with pytest.raises(ModelError, match='the encoding "ansii" is unknown'):
        bayesnet.load(tmp_path / "a.net", encoding="ansii")


def test_xml_that_does_not_declare_its_encoding_names_the_argument(tmp_path):
    (tmp_path / "a.xdsl").write_bytes(b'<smile id="caf\xe9"/>')
    with pytest.raises(ModelError, match='encoding="cp1252"'):
        bayesnet.load(tmp_path / "a.xdsl")


@pytest.mark.filterwarnings("ignore:.*cannot spell")
@pytest.mark.parametrize(
    ("suffix", "old", "new", "lost"),
    [
        ("uai", "BAYES", "# From the 2016 trials\nBAYES", "2016 trials"),
        ("uai", "BAYES", "c From the 2016 trials\nBAYES", "2016 trials"),
        ("bif", "collider {", "collider { property author Ann;", "other properties"),
        ("bif", "table 0.25", "property source Ann; table 0.25", "other properties of A"),
        ("bif", "0.75;", "0.75; property source Ann;", "other properties of A"),
        ("xml", "</NETWORK>", "<PROPERTY>author = Ann</PROPERTY></NETWORK>", "other properties"),
        ("xml", "A</FOR>", "A</FOR><PROPERTY>source = Ann</PROPERTY>", "other properties of A"),
        ("net", "40);", '40); author = "Ann";', "user attributes"),
    ],
)
def test_a_note_on_the_network_or_on_a_table_is_not_overwritten(tmp_path, suffix, old, new, lost):
    path = tmp_path / f"a.{suffix}"
    collider().save(path)
    path.write_text(text := path.read_text().replace(old, new))
    with pytest.raises(bayesnet.BayesNetError, match=f"would lose .*{lost}"):
        bayesnet.load(path).save(path)
    assert path.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_text_box_in_a_utf16_file_is_not_overwritten(tmp_path, encoding):
    collider().save(path := tmp_path / "a.xdsl")
    text = path.read_text().replace("UTF-8", "UTF-16").replace("</genie>", "<textbox/></genie>")
    path.write_bytes(before := f"\ufeff{text}".encode(encoding))
    with pytest.raises(bayesnet.BayesNetError, match="would lose the text boxes"):
        bayesnet.load(path).save(path)
    assert path.read_bytes() == before
