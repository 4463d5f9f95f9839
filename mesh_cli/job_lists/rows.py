"""Splits a job list into rows, whether it is names, a table, CSV, JSON or YAML."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from catalog_resolver.yaml_nodes import fault, plain, read_yaml
from lineage_mesh.model.errors import InvalidInputError

# As `key_of` spells them, the most telling first.
NAME_KEYS = ("dagid", "uniqueid", "jobname", "dagname", "dag", "job", "name", "workflow", "pipeline")
PAUSED_KEYS = ("ispaused", "paused", "suspend")
_LIST_KEYS = ("jobs", "dags", "items", "data", "results", "workflows", "pipelines")
_TITLE_LINES = 50
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NOT_BLANK = re.compile(r"\S")
_BARS = re.compile("[│┃║]")
# What a scheduler's command logs among its results, and what comes with text that is pasted.
_NOISE = re.compile(
    r"""\[\d{4}-\d\d-\d\d[T\ ][^\]]*\]\ | \d{4}-\d\d-\d\dT\S+\ +\[[a-z]+\ *\]  # Airflow 2 and 3
    | \d\d:\d\d:\d\d\ \  # dbt
    | \S+:\d+:?\ \w*Warning:\  | ``` | \s*//\ """,
    re.X,
)
_RULE = re.compile(r"[\s|+=:\u2500-\u257f-]*|\(\d+ rows?\)|No data found|\d+ rows? in set.*")
_STRUCTURED = re.compile(r"^\s*(?:[\[{]|- |---|[\w\"]+:(?:\s|$))")

Lines = list[tuple[int, str]]


class Row(NamedTuple):
    place: str
    values: dict[str, Any]  # by `key_of`


def key_of(heading: object) -> str:
    return re.sub("[^a-z]", "", str(heading).lower())


def read_rows(text: str, origin: str) -> list[Row]:
    """Raises InvalidInputError."""
    every = ["" if _NOISE.match(it) else it for it in re.split(r"\r\n?|\n", _COLOUR.sub("", text))]
    lines = [(number, it) for number, it in enumerate(every, 1) if it.strip()[:1] not in ("", "#")]
    if not lines:
        return []
    is_structured = _STRUCTURED.match(lines[0][1])
    may_have_header = not is_structured or re.match(r"\w+: .", lines[0][1])  # a title can look like YAML
    for index, (number, line) in enumerate(lines[:_TITLE_LINES] if may_have_header else ()):
        if header := _header(line, is_first=not index):
            keys, delimiter = header
            if delimiter in ",;\t":
                return list(_delimited("\n".join(every[number:]), number, keys, delimiter, origin))
            return list(_tabular(lines[index:], keys, delimiter, origin))
    if is_structured:
        return _structured("\n".join(every), origin)
    return [
        _bare_name(line, f"{origin}:{number}") for number, line in lines if not _RULE.fullmatch(line.strip())
    ]


def _header(line: str, *, is_first: bool) -> tuple[list[str], str] | None:
    line = _BARS.sub("|", line)
    splits = [(next(csv.reader([line], delimiter=each)), each) for each in ",;\t|"]
    cells, delimiter = max(splits, key=lambda split: len(split[0]))
    if len(cells) == 1 and key_of(line) not in NAME_KEYS and re.search(r"\S {2,}\S", line):
        cells, delimiter = re.split(" {2,}", line.strip()), " "
    keys = [key_of(cell) if re.fullmatch(r"[\s\"]*[A-Za-z_ .-]*[\s\"]*", cell) else "" for cell in cells]
    # Further down a plain list, a job may be called `name`.
    telling = NAME_KEYS if len(keys) > 1 or is_first else NAME_KEYS[:4]
    return (keys, delimiter) if any(key in telling for key in keys) else None


def _bare_name(line: str, place: str) -> Row:
    name = re.sub(r"\s+#\s.*", "", line).strip()
    if re.fullmatch(r'"[^"]*"', name):
        return Row(place, {"name": name[1:-1]})
    if re.search(r"[,;|\t]| {2}", name := name.rstrip(",;")):
        raise InvalidInputError(
            "has several columns, and no header that calls one name or dag_id", field=place
        )
    if re.search(r":(?: |$)|^- ", name):
        raise InvalidInputError(
            "is no job's name, but perhaps a title or an error; else put it in quotes", field=place
        )
    return Row(place, {"name": name})


def _delimited(text: str, before: int, keys: list[str], delimiter: str, origin: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            place, filled = f"{origin}:{before + reader.line_num}", "".join(cells).strip()
            if _RULE.fullmatch(filled) or filled.startswith("#") or list(map(key_of, cells)) == keys:
                continue
            if any(cells[len(keys) :]) or len(cells) == 1 < sum(map(bool, keys)):
                raise InvalidInputError(
                    f"has {len(cells)} fields where the header has {len(keys)}", field=place
                )
            yield Row(place, dict(zip(keys, cells, strict=False)))
    except csv.Error as error:
        raise InvalidInputError(
            f"is not valid CSV: {error}", field=f"{origin}:{before + reader.line_num}"
        ) from None


def _tabular(lines: Lines, keys: list[str], delimiter: str, origin: str) -> list[Row]:
    """A table as terminals show it. Airflow folds a long cell onto lines that leave `is_paused` empty."""
    starts = [found.start() for found in re.finditer(r"(?:^ *|(?<=  ))(?=\S)", lines[0][1])]
    last = next((key for key in PAUSED_KEYS if key in keys), None)
    is_folded = any("=+=" in line for _, line in lines[1:2])
    rows: list[Row] = []
    for number, line in lines[1:]:
        if _RULE.fullmatch(line.strip()):
            continue
        if delimiter == "|":
            cells = _BARS.sub("|", line).split("|")
        elif len(cells := re.split(" {2,}", line.strip())) != len(keys):
            cells = [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
        if len(cells) != len(keys):
            reason = f"has {len(cells)} fields where the header has {len(keys)}"
            raise InvalidInputError(reason, field=f"{origin}:{number}")
        values = dict(zip(keys, map(str.strip, cells), strict=True))
        if rows and is_folded and last and not values[last]:
            rows[-1].values.update({key: rows[-1].values[key] + values[key] for key in values})
        else:
            rows.append(Row(f"{origin}:{number}", values))
    return rows


def _structured(text: str, origin: str) -> list[Row]:
    documents: list[Any] = []
    try:
        decoder, end = json.JSONDecoder(), 0
        while start := _NOT_BLANK.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
    except (ValueError, RecursionError):
        documents = [read_yaml(text.encode(errors="replace"), origin, _plain, [])]
    items = [item for document in documents for item in _items(document)]
    _require_every_page(documents[-1], len(items), origin)
    return [_row(item, f"{origin}, item {number}") for number, item in enumerate(items, 1)]


def _require_every_page(last: Any, count: int, origin: str) -> None:
    """An API answers a page at a time, and the jobs of a missing one would never count as silent."""
    if not isinstance(last, dict):
        return
    fix = "put every page in the file, one after another"
    total, metadata = str(last.get("total_entries")), last.get("metadata")
    if total.isdecimal() and int(total) > count:
        raise InvalidInputError(f"has only {count:,} of {int(total):,} jobs; {fix}", field=origin)
    goes_on = isinstance(metadata, dict) and metadata.get("continue")
    if goes_on or last.get("next_page_token") or last.get("has_more") is True:
        raise InvalidInputError(f"says that another page follows; {fix}", field=origin)


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        raise fault(node, "expected a list of jobs")
    for key, listed in node.value if isinstance(node, yaml.MappingNode) else ():
        if key_of(key.value) in _LIST_KEYS and isinstance(listed, yaml.MappingNode):
            for _, details in listed.value:
                details.tag = ""  # else a job with no details would be left out, as a null
    return plain(node)


def _items(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    fields = {key_of(key): value for key, value in document.items()}
    key = next((key for key in _LIST_KEYS if isinstance(fields.get(key), list | dict)), None)
    if key is None or any(isinstance(fields.get(each), str) for each in NAME_KEYS[:2]):
        return [document]
    listed = fields[key]
    if isinstance(listed, dict):
        listed = [{"name": name, **(it if isinstance(it, dict) else {})} for name, it in listed.items()]
    # What is said beside the list holds for each job.
    shared = {
        key: fields[key] for key in ("region", "namespace", "engine", "every", "owner") if key in fields
    }
    return [{**shared, **(it if isinstance(it, dict) else {"name": it})} for it in listed]


def _row(item: Any, place: str) -> Row:
    if not isinstance(item, dict):
        return Row(place, {"name": item})
    # Databricks, Kubernetes and dbt keep some of it a level down.
    inner = [item[key] for key in ("settings", "config", "spec") if isinstance(item.get(key), dict)]
    if isinstance(item.get("metadata"), dict):
        inner.append({"name": item["metadata"].get("name")})
    return Row(place, {key_of(key): value for each in (*inner, item) for key, value in each.items()})
