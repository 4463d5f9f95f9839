"""Text as nGQL literals. Bulk writes cannot use parameters, so this is all that keeps a name a name."""

# A longer text is cut, so that any row fits in a request.
MAX_CHARACTERS = 65_536

# A raw newline ends the statement, a raw NUL blanks what follows, and escaped surrogates are not joined.
_ESCAPES = {
    **{code: f"\\u{code:04X}" for code in (*range(0x20), 0x7F)},
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),
    ord("\\"): "\\\\",
    ord('"'): '\\"',
}


def quoted(text: str) -> str:
    return f'"{text[:MAX_CHARACTERS].translate(_ESCAPES)}"'


def literals(*values: str | int) -> str:
    return ",".join(quoted(value) if isinstance(value, str) else str(value) for value in values)
