import codecs
import json
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineage_mesh.wire.documents import split_documents


def split(data: bytes) -> list[tuple[int, bytes]]:
    whole = list(split_documents([data]))
    assert list(split_documents(data[i : i + 1] for i in range(len(data)))) == whole
    return [(document.line, document.data) for document in whole]


LAYOUTS = {
    "empty": (b"", []),
    "only blanks": (b" \n\r\n\t", []),
    "json lines": (b'{"a":1}\n\n  {"b":2}  \n{"c":3}', [(1, b'{"a":1}'), (3, b'{"b":2}'), (4, b'{"c":3}')]),
    "crlf": (b'{"a":1}\r\n\r\n{"b":2}\r\n', [(1, b'{"a":1}'), (3, b'{"b":2}')]),
    "cr": (b'{"a":1}\r\r{"b":2}\r', [(1, b'{"a":1}'), (3, b'{"b":2}')]),
    "joined files with boms": (b'\xef\xbb\xbf{"a":1}\n\xef\xbb\xbf{}', [(1, b'{"a":1}'), (2, b"{}")]),
    "no separator": (b'{"a":"}"}{"b":2} {}', [(1, b'{"a":"}"}'), (1, b'{"b":2}'), (1, b"{}")]),
    "lines with commas": (b'{"a":1},\n{"b":2},\n', [(1, b'{"a":1}'), (2, b'{"b":2}')]),
    "array": (b'[{"a":1}, 7, [1], null]', [(1, b'{"a":1}'), (1, b"7"), (1, b"[1]"), (1, b"null")]),
    "empty arrays": (b"[]\n[\n]\n", []),
    "array a line": (b'[{"a":1}]\n[{"b":2}]\n', [(1, b'{"a":1}'), (2, b'{"b":2}')]),
    "pretty array": (
        b'[\n  {\n    "a": 1\n  },\n  "x, ]",\n  {"b": 2}\n]\n',
        [(2, b'{\n    "a": 1\n  }'), (5, b'"x, ]"'), (6, b'{"b": 2}')],
    ),
    "pretty objects": (
        b'{\n "a": [\n  {}\n ]\n}\n{\n"b": [\n{}\n]}',
        [(1, b'{\n "a": [\n  {}\n ]\n}'), (6, b'{\n"b": [\n{}\n]}')],
    ),
    "nan": (b'{"a":NaN}\n[{"b":-Infinity},{}]', [(1, b'{"a":NaN}'), (2, b'{"b":-Infinity}'), (2, b"{}")]),
}

DAMAGE = {
    "log lines": (b"oops\n[INFO] up\n{}", [(1, b"oops"), (2, b"[INFO] up"), (3, b"{}")]),
    "closed too early": (b'{"a":{}}, "b":2}\n{}', [(1, b'{"a":{}}, "b":2}'), (2, b"{}")]),
    "two cut lines": (b'{"a":\n{"b":[\n{}\n', [(1, b'{"a":'), (2, b'{"b":['), (3, b"{}")]),
    "cut line before an indented one": (b'{"a":1\n  {}\n', [(1, b'{"a":1'), (2, b"{}")]),
    "bad element": (b'[{},{"a":tru},{}]', [(1, b"{}"), (1, b'{"a":tru}'), (1, b"{}")]),
    "array cut in an element": (b'[{},{"a":\n[{}]', [(1, b"{}"), (1, b'{"a":'), (2, b"{}")]),
    "array cut between elements": (b"[\n {},\n {},", [(2, b"{}"), (3, b"{}"), (1, b"[")]),
    "cut pretty object": (b'{\n "a": {\n{\n "b": 2\n}', [(1, b'{\n "a": {'), (3, b'{\n "b": 2\n}')]),
    "open string in a pretty array": (
        b'[\n {\n  "a": "x\n },\n {}\n]',
        [(2, b'{\n  "a": "x\n },'), (5, b"{}")],
    ),
    "not utf-8": (b'{"a":"\xe9"}\n{}', [(1, b'{"a":"\xe9"}'), (2, b"{}")]),
    "half a utf-16 character": (codecs.BOM_UTF16_LE + b"{\0}\0\n\0{", [(1, b"{}"), (2, b"\xff")]),
}


@pytest.mark.parametrize("case", [*LAYOUTS, *DAMAGE])
def test_splits(case):
    data, expected = (LAYOUTS | DAMAGE)[case]
    assert split(data) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_other_encodings_come_out_as_utf8(encoding):
    data = '{"a":"é😀"}\r\n{}\r\n'.encode(encoding)
    assert split(data) == [(1, '{"a":"é😀"}'.encode()), (2, b"{}")]


def test_a_line_cut_anywhere_spares_its_neighbours():
    line = rb'{"a": [{"b": "x\"}"}, {"c": [1, 2]}], "d": {"e": null}}'
    for length in range(1, len(line)):
        cut = line[:length]
        expected = [(1, line), (2, cut.rstrip()), (3, line), (4, line)]
        assert split(b"\n".join([line, cut, line, line])) == expected


def test_deep_nesting_is_one_document():
    line = b'{"a":' * 100_000
    assert list(split_documents([line, b"\n{}"])) == [(1, line), (2, b"{}")]


@pytest.mark.parametrize("opening", [b"", b'{"cut":\n', b"[\n"])
def test_an_endless_stream_yields_as_it_goes(opening):
    lines = (b'{"n":%d}\n' % number if number else opening for number in count())
    assert b'{"n":2}' in [document.data for document in islice(split_documents(lines), 3)]


values = st.recursive(
    st.none() | st.integers() | st.text(st.sampled_from('a"\\{}[],:\n é')),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from('a"}'), inner),
    max_leaves=8,
)
objects = st.lists(st.dictionaries(st.sampled_from("ab{"), values), max_size=4)


@given(objects, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from(["array", "\n", "", "\r\n\r\n"]))
def test_every_layout_gives_the_same_values(documents, indent, joiner):
    if joiner == "array":
        text = json.dumps(documents, indent=indent)
    else:
        text = joiner.join(json.dumps(document, indent=indent) for document in documents)
    assert [json.loads(data) for _, data in split(text.encode())] == documents


@given(st.text(st.sampled_from('{}[]",:\\ \nx')))
def test_no_content_is_lost_or_repeated(text):
    kept = b"".join(data for _, data in split(text.encode()))
    assert [kept.count(mark) for mark in (b"x", b"{", b'"')] == [text.count(mark) for mark in 'x{"']
