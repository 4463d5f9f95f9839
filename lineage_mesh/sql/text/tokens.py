"""A run of tokens with a reading position, for the statements that are read without a syntax tree."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from sqlglot.tokenizer_core import Token, TokenType

STRING = "'"
NUMBER = "0"
QUOTED = '"'  # the start of a quoted name's word

_LITERALS = {TokenType.NUMBER: NUMBER} | dict.fromkeys(
    (
        TokenType.STRING, TokenType.BIT_STRING, TokenType.HEX_STRING, TokenType.BYTE_STRING,
        TokenType.NATIONAL_STRING, TokenType.NATIONAL_RAW_STRING, TokenType.RAW_STRING,
        TokenType.HEREDOC_STRING, TokenType.UNICODE_STRING,
    ),
    STRING,
)  # fmt: skip
_IDENTIFIER = TokenType.IDENTIFIER
_NESTED_TYPES = ("ARRAY", "MAP", "STRUCT", "ROW", "MULTISET", "UNIONTYPE", "RANGE", "TABLE")
_NAME_SIGNS = frozenset(".-#@$")


class SqlError(Exception):
    """A statement cannot be read."""

    def __init__(self, message: str, position: int = -1) -> None:
        super().__init__(message)
        self.position = position


class Spelling(NamedTuple):
    """A table's name as written. An empty part stands for the default schema, as in db..table."""

    parts: tuple[str, ...]
    quoted: bool = False


def words_of(tokens: list[Token]) -> list[str]:
    """What each token is matched by: its text in upper case, but never for a literal or a quoted name."""
    return [
        QUOTED + token.text
        if (kind := token.token_type) is _IDENTIFIER
        else _LITERALS.get(kind) or token.text.upper()
        for token in tokens
    ]


def is_name(word: str) -> bool:
    return bool(word) and (word[0].isalpha() or word[0] in '_"#' or (word[0].isdigit() and word != NUMBER))


class Tokens:
    """Indices are relative to the reading position."""

    __slots__ = ("_at", "_items", "_words", "source")

    def __init__(self, source: str, items: list[Token], words: list[str] | None = None) -> None:
        self.source = source
        self._items = items
        self._words = words_of(items) if words is None else words
        self._at = 0

    def __len__(self) -> int:
        return len(self._items) - self._at

    def __getitem__(self, span: slice) -> "Tokens":
        start, stop, _ = span.indices(len(self))
        part = slice(self._at + start, self._at + stop)
        return Tokens(self.source, self._items[part], self._words[part])

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.source, self.items + other.items, self.words + other.words)

    def __contains__(self, word: str) -> bool:
        return self.index(word) < len(self)

    @property
    def items(self) -> list[Token]:
        return self._items[self._at :]

    @property
    def words(self) -> list[str]:
        return self._words[self._at :]

    @property
    def position(self) -> int:
        """Where in the source the next token starts, or else the last."""
        return self._items[min(self._at, len(self._items) - 1)].start if self._items else -1

    @property
    def text(self) -> str:
        return self.source[self.position : self._items[-1].end + 1] if self else ""

    def word(self, index: int = 0) -> str:
        index += self._at
        return self._words[index] if 0 <= index < len(self._words) else ""

    def token(self, index: int = 0) -> Token:
        if index >= len(self):
            raise SqlError("the statement ends too soon", self.position)
        return self._items[self._at + index]

    def next(self) -> str:
        """Reads one token and gives its text."""
        text = self.token().text
        self._at += 1
        return text

    def skip(self, count: int = 1) -> None:
        self._at = min(self._at + count, len(self._items))

    def read(self, count: int) -> "Tokens":
        part = self[:count]
        self.skip(count)
        return part

    def take(self, *words: str) -> bool:
        """Reads these words if they come next."""
        found = tuple(self._words[self._at : self._at + len(words)]) == words
        self._at += found * len(words)
        return found

    def take_any(self, words: Container[str]) -> str:
        word = self.word()
        if not word or word not in words:
            return ""
        self._at += 1
        return word

    def expect(self, *words: str) -> None:
        if not self.take(*words):
            raise self.unexpected(" ".join(words))

    def unexpected(self, wanted: str) -> SqlError:
        found = repr(self.token().text[:40]) if self else "the end of the statement"
        return SqlError(f"expected {wanted}, found {found}", self.position)

    def outside(self) -> Iterator[tuple[int, str]]:
        """The words outside brackets and CASE expressions, and the openings of those."""
        depth = cases = 0
        words = self._words
        for index in range(self._at, len(words)):
            word = words[index]
            if word == ";":
                depth = cases = 0
            if depth <= 0 and not cases:
                yield index - self._at, word
            if word in ("(", "[", "{"):
                depth += 1
            elif word in (")", "]", "}"):
                depth -= 1
            elif depth <= 0 and words[index - 1] != ".":
                cases += (word == "CASE") - (word == "END" and cases > 0)

    def index(self, word: str) -> int:
        """The index of the word at any depth, or the length."""
        try:
            return self._words.index(word, self._at) - self._at
        except ValueError:
            return len(self)

    def find(self, *words: str) -> int:
        """The index of the first of these words outside brackets, or the length."""
        return next((index for index, word in self.outside() if word in words), len(self))

    def until(self, *words: str) -> "Tokens":
        return self.read(self.find(*words))

    def after(self, *words: str) -> "Tokens":
        """What follows this sequence of words outside brackets; nothing if it is not there."""
        for index, word in self.outside():
            if word == words[0] and all(self.word(index + n) == wanted for n, wanted in enumerate(words)):
                return self[index + len(words) :]
        return self[:0]

    def closing(self, opening: int) -> int:
        depth = 0
        for index in range(self._at + opening, len(self._words)):
            depth += (self._words[index] == "(") - (self._words[index] == ")")
            if not depth:
                return index - self._at
        raise SqlError("a parenthesis is never closed", self.token(opening).start)

    def group(self) -> "Tokens":
        """Reads what is in the parentheses that come next; nothing if none do."""
        return self.read(self.closing(0) + 1)[1:-1] if self.word() == "(" else self[:0]

    def split(self, *, types: bool = False) -> list["Tokens"]:
        """At the commas outside brackets. With `types`, the <> of MAP<a, b> are brackets too."""
        parts, start, angles = [], 0, 0
        for index, word in self.outside():
            if types and word == "<" and self.word(index - 1) in _NESTED_TYPES:
                angles += 1
            elif angles and not word.strip(">"):
                angles -= len(word)
            elif word == "," and not angles:
                parts.append(self[start:index])
                start = index + 1
        return [part for part in (*parts, self[start:]) if part]

    def string(self) -> str | None:
        return self.next() if self.word() == STRING else None

    def name(self) -> Spelling:
        """Reads a dotted name, which may hold the signs that some engines allow unquoted."""
        if self.word() == STRING:
            return Spelling((self.next(),), True)
        if not is_name(self.word()) and self.word() != "@":
            raise self.unexpected("a name")
        parts, quoted, end = [""], False, -1
        while self:
            word, token = self.word(), self.token()
            fits = is_name(word) or word == NUMBER or word in _NAME_SIGNS or not word.strip(".")
            if not fits or not (0 <= token.start <= end + 1 or word == "." or not parts[-1]):
                break
            if word[0] == QUOTED:
                first, *rest = token.text.split(".") if self.source[token.start] == "`" else [token.text]
                quoted = True
            else:
                text = (
                    token.text if token.start < 0 else self.source[max(token.start, end + 1) : token.end + 1]
                )
                first, *rest = text.split(".")
            parts[-1:] = [parts[-1] + first, *rest]
            end = token.end
            self.skip()
        return Spelling(tuple(parts), quoted)

    def options(self) -> dict[str, str]:
        """Every `key = 'value'` and `key 'value'`, at any depth, by the key in lower case."""
        found: dict[str, str] = {}
        items, words = self.items, [*self.words, "", "", ""]
        for index, token in enumerate(items):
            value = index + 1 + (words[index + 1] in ("=", "=>"))
            value += words[value] == "["
            if words[value] in (STRING, NUMBER) or (value > index + 1 and is_name(words[value])):
                found.setdefault(token.text.lower(), items[value].text)
        return found


def spelling_of(text: str) -> Spelling:
    """Of a name that is given in a string."""
    return Spelling(tuple(part.strip('"`[] ') for part in text.split(".")), '"' in text)
