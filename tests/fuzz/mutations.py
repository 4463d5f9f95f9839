"""Damages valid input. FUZZ_ROUNDS multiplies the number of tries, and FUZZ_SEED picks other ones."""

import json
import os
import random
import re

ROUNDS = float(os.environ.get("FUZZ_ROUNDS", 1))
LONG = "n" * 5000
_TEXTS = [
    *("", " ", "\x00", "\n", "\ud83d", "😀", "İß", "*", ".", "..", "a.", ".a", "/", "//", "://", "a://"),
    *("'", '"', "`", "\\", "-1", "1e999", "²", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *("{", "%s", "http://[", "s3://", "service://", "job://a", "a=b/c=d", "default_catalog.a.b", "a." * 300),
    LONG,
]  # fmt: skip
_VALUES = [
    None,
    True,
    0,
    -1,
    0.5,
    2**31,
    2**63,
    2**64,
    -(2**63) - 1,
    10**30,
    1e400,
    [],
    [None],
    [[]],
    {},
    {"": {}},
]
_TOKEN = re.compile(r"\w+|\s+|.", re.S)
_MARKS = [
    *"()[]{},;.:*'\"`$@#\\\t\n-",
    "--",
    "/*",
    "*/",
    "$$",
    "${",
    "{{",
    "::",
    "&a",
    "*a",
    "!!",
    "- ",
    ": ",
]


def tries(name, count):
    """A source of chance for each try, and what to say if that one fails."""
    for number in range(int(count * ROUNDS)):
        label = f"{name} {os.environ.get('FUZZ_SEED', 0)} {number}"
        yield random.Random(label), label


def _slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _slots(value[key])


def _copy(value):
    return json.loads(json.dumps(value))


def damaged_json(chance, document):
    document = _copy(document)
    for _ in range(chance.choice([1, 1, 2, 4])):
        if not (slots := list(_slots(document))):
            break
        holder, key = chance.choice(slots)
        other, other_key = chance.choice(slots)
        match chance.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = _copy(chance.choice(_VALUES))
            case 2:
                holder[key] = _copy(other[other_key])
            case 3 if isinstance(holder, dict):
                holder[chance.choice([*_TEXTS, str(other_key)])] = holder.pop(key)
            case 3:
                holder.append(_copy(holder[key]))
            case 4 | 5 if isinstance(holder[key], str):
                holder[key] = damaged_text(chance, holder[key])
            case _:
                holder[key] = chance.choice(_TEXTS)
    return json.dumps(document).encode()


def damaged_text(chance, text, donor=None):
    """Drops, repeats and replaces words and marks, some of them with the donor's."""
    tokens, spare = _TOKEN.findall(text), _TOKEN.findall(donor or text) or [""]
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, start, size = (
            chance.randint(0, len(tokens)),
            chance.randrange(len(spare)),
            chance.choice([1, 3, 9]),
        )
        match chance.randrange(6):
            case 0:
                del tokens[at : at + size]
            case 1:
                tokens[at:at] = tokens[at : at + size] * chance.choice([1, 1, 200])
            case 2 | 3:
                tokens[at : at + chance.choice([0, size])] = spare[start : start + size]
            case 4:
                tokens[at : at + chance.randrange(2)] = [chance.choice(chance.choice([_MARKS, _TEXTS]))]
            case 5:
                tokens = tokens[:at] if chance.random() < 0.5 else tokens[:at] + spare[start:]
    return "".join(tokens)


def damaged_bytes(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randint(0, len(data))
        noise = chance.choice([b"", b"\0", b"\xff" * 10, chance.randbytes(1), data[at : at + 20]])
        data[at : at + chance.choice([0, 1, 1, 1, 5, len(data)])] = noise
    return bytes(data)


def damaged(chance, sample):
    """Bytes, made in a way that suits the sample: JSON as objects, text or bytes."""
    if isinstance(sample, bytes):
        return damaged_bytes(chance, sample)
    text = sample if isinstance(sample, str) else json.dumps(sample, indent=chance.choice([None, 1]))
    if chance.random() < 0.1:
        return damaged_bytes(chance, text.encode(chance.choice(["utf-8", "utf-8", "utf-16"])))
    if isinstance(sample, str) or chance.random() < 0.1:
        return damaged_text(chance, text).encode(errors="surrogatepass")
    return damaged_json(chance, sample)
