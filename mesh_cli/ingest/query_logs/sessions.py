"""Remembers what each session has set up, since a logged query means little without it."""

import re
from collections import OrderedDict
from dataclasses import dataclass, field

_NAME = r"""(?:[\w$"`\[\]]+\.)*["`\[]?(#*[\w$]+)"""
_MAKES_TEMPORARY = re.compile(
    r"\b(?:create\s+(?:\w+\s+){0,3}?(?:temp|temporary|volatile)\s+(?:table|view)\s+(?:if\s+not\s+exists\s+)?"
    rf"|into\s+(?:temp|temporary)\s+(?:table\s+)?|(?:into|create\s+table)\s+(?=#)){_NAME}",
    re.I,
)
_CHANGES = re.compile(
    rf"\b(?:into|update|overwrite|copy|(?:alter|into|overwrite)\s+table)\s+(?:table\s+)?{_NAME}", re.I
)
_DROPS = re.compile(r"\s*drop\s+(?:temporary\s+)?(?:table|view)\b", re.I)
_SETS_DEFAULTS = re.compile(
    r"\s*(use(?:\s+(?:catalog|database|schema)(?=\s))?(?!\s+(?:role|warehouse|secondary)\b)\s"
    r"|set\s+(?:session\s+)?(?:search_path|schema)\b)",
    re.I,
)
_WORD = re.compile(r"#*[\w$]+")
_MAX_SESSIONS = 100_000
_MAX_STATEMENTS = 200

# Statements, each with its place in the session.
Statements = dict[str, int]


@dataclass
class _Session:
    count: int = 0
    defaults: dict[str, tuple[str, int]] = field(default_factory=dict)
    temporary: dict[str, Statements] = field(default_factory=dict)  # all that each table's content came from


class Sessions:
    def __init__(self) -> None:
        self._sessions: OrderedDict[str, _Session] = OrderedDict()

    def setup_for(self, key: str, sql: str) -> str:
        """The earlier statements that this one depends on. Call it for each in turn."""
        made, setting = _MAKES_TEMPORARY.findall(sql), _SETS_DEFAULTS.match(sql)
        session = self._session(key, create=bool(made or setting))
        if session is None:
            return ""
        session.count += 1
        made = [name.lower() for name in made]
        named = session.temporary.keys() & _WORD.findall(sql.lower()) if session.temporary else set()
        needed: Statements = dict(session.defaults.values())
        for name in named:
            needed.update(session.temporary[name])
        setup = "\n;\n".join(text.rstrip("; \n") for text in sorted(needed, key=needed.__getitem__))
        if setting:
            session.defaults[" ".join(setting[1].lower().split())] = (sql, session.count)
        elif _DROPS.match(sql) and not made:
            for name in named:
                del session.temporary[name]
        elif len(needed) < _MAX_STATEMENTS or made:
            for name in (*made, *named.intersection(each.lower() for each in _CHANGES.findall(sql))):
                session.temporary[name] = {**needed, sql: session.count}
        return setup

    def _session(self, key: str, *, create: bool) -> _Session | None:
        if key in self._sessions:
            self._sessions.move_to_end(key)
        elif create:
            self._sessions[key] = _Session()
            if len(self._sessions) > _MAX_SESSIONS:
                self._sessions.popitem(last=False)
        return self._sessions.get(key)
