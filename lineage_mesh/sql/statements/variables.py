"""Variables and cursors, which carry values from one statement of a routine to another."""

from collections.abc import Sequence

from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Field, Relation, by_position, whole_row
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.session import Definition, Variable
from lineage_mesh.sql.statements.columns import read_columns
from lineage_mesh.sql.statements.trees import query_in, value_in
from lineage_mesh.sql.statements.writing import make_temporary, record
from lineage_mesh.sql.text.templates import hidden, shown
from lineage_mesh.sql.text.tokens import STRING, Spelling, SqlError, Tokens, is_name
from lineage_mesh.sql.values import NOTHING, Value, doubtful, merged

_MODES = ("IN", "OUT", "INOUT", "VARIADIC")
_QUERY_STARTS = ("SELECT", "WITH", "(")


def assign(names: Sequence[str], relation: Relation, analysis: Analysis) -> None:
    """The query also counts as a read, as nothing may use the variables. One name may take a whole row."""
    record(analysis, None, None, relation.visible, relation.rows)
    is_row = len(names) == 1 and (len(relation.items) > 1 or bool(relation.unknowns))
    values = [whole_row(relation)] if is_row else by_position(relation.visible, len(names))
    for name, value in zip(names, values, strict=True):
        _set(name, value, relation.rows, analysis, relation if len(names) == 1 else None)


def variable_names(tokens: Tokens, analysis: Analysis) -> list[str]:
    """Reads what follows INTO if it is variables, and not a table."""
    session = analysis.session
    is_variable = tokens.take("STRICT") or tokens.word() in ("@", ":") or tokens.word(1) == ","
    if not is_variable and not (tokens and session.variable(tokens.token().text)):
        return []
    names = [_variable_name(tokens)]
    while tokens.take(","):
        names.append(_variable_name(tokens))
    return names


def with_names_spelled(tokens: Tokens, analysis: Analysis) -> Tokens:
    """Puts the name in the place of IDENTIFIER('name'), TABLE('name') and the same with a variable."""
    places = [at for at, word in enumerate(tokens.words) if word in ("IDENTIFIER", "TABLE")]
    for at in reversed(places):
        argument = tokens[at + 1 : at + 5].words
        if argument[:3] == ["(", STRING, ")"]:
            text, end = tokens.token(at + 2).text, at + 4
        elif argument[:2] in (["(", "$"], ["(", ":"]) and argument[3:] == [")"]:
            name, end = tokens.token(at + 3).text, at + 5
            variable = analysis.session.variable(f"${name}") or analysis.session.variable(name)
            text = variable.text if variable and variable.text else hidden(name)
        else:
            continue
        tokens = tokens[:at] + analysis.grammar.written(text) + tokens[end:]
    return tokens


def declare_parameters(tokens: Tokens, analysis: Analysis) -> None:
    analysis.session.outer_variables.append(dict(analysis.session.variables))
    for parameter in tokens.split(types=True):
        parameter.take_any(_MODES)
        if len(parameter) > 1:
            analysis.session.set_variable(_variable_name(parameter), Variable(NOTHING))


def declare(tokens: Tokens, analysis: Analysis) -> None:
    _ = (
        tokens.take_any(("DECLARE", "LET")),
        tokens.take("OR", "REPLACE"),
        tokens.take_any(("VARIABLE", "VAR")),
    )
    if "HANDLER" in tokens[:2]:
        return
    if tokens.take("CURSOR") or "CURSOR" in tokens[:5]:
        name = _variable_name(tokens)
        if "SELECT" in (query := tokens.after("FOR") or tokens.after("IS")):
            _open(name, query, analysis)
        return
    for entry in tokens.split(types=True):
        name = _variable_name(entry)
        entry.take("AS")
        if entry.take("TABLE"):
            listed = read_columns(entry.group(), analysis.dialect.name)
            definition = Definition(tuple(listed.columns), frozenset(listed.unwritable))
            make_temporary(analysis, Spelling((name,)), analysis.session.table(Spelling((name,))), definition)
        else:
            analysis.session.set_variable(name, Variable(NOTHING))
            _set_to([name], entry.after("=") or entry.after(":=") or entry.after("DEFAULT"), analysis)


def set_variable(tokens: Tokens, analysis: Analysis) -> None:
    """`x = value` or `x := value`, after any SET. Any other setting has no lineage."""
    tokens.take_any(("VAR", "VARIABLE"))
    if tokens.word() == "(":
        names = [_variable_name(part) for part in tokens.group().split()]
    else:
        names = [_variable_name(tokens)] if is_name(tokens.word()) or tokens.word() in ("@", ":") else []
    if names and tokens.take_any(("=", ":=")):
        # One that was never declared is the session's, which a bare name in a query does not mean.
        known = analysis.session.variable
        _set_to([name if name[0] == "@" or known(name) else f"${name}" for name in names], tokens, analysis)


def loop(tokens: Tokens, analysis: Analysis) -> None:
    """FOR name IN a query, a cursor or a range."""
    name = _variable_name(tokens)
    tokens.take_any(("IN", "AS"))
    if tokens.word() in _QUERY_STARTS and "SELECT" in tokens:
        relation = query_in(tokens, analysis)
        record(analysis, None, None, relation.visible, relation.rows)
    else:
        cursor = analysis.variable(tokens.next()) if tokens else None
        relation = cursor.row if cursor and cursor.row else Relation([])
    analysis.session.set_variable(name, Variable(whole_row(relation), tuple(analysis.reads), row=relation))


def open_cursor(tokens: Tokens, analysis: Analysis) -> None:
    if (query := tokens.after("FOR")).word() in _QUERY_STARTS:
        _open(_variable_name(tokens[1:]), query, analysis)


def fetch(tokens: Tokens, analysis: Analysis) -> None:
    into = tokens.find("INTO")
    cursor = analysis.variable(tokens.token(into - 1).text) if into < len(tokens) else None
    if cursor and cursor.row:
        assign([_variable_name(name) for name in tokens[into + 1 :].split()], cursor.row, analysis)
        analysis.outputs.clear()  # the cursor's query has been counted


def evaluated(tokens: Tokens, analysis: Analysis) -> None:
    """A condition, or what RETURN gives, matters only for the tables that it reads."""
    if "SELECT" in tokens:
        value = value_in(tokens, analysis) if tokens.word() != "SELECT" else NOTHING
        relation = query_in(tokens, analysis) if tokens.word() == "SELECT" else Relation([Field(None, value)])
        record(analysis, None, None, relation.visible, relation.rows)


def opaque_call(tokens: Tokens) -> Value:
    """A procedure or a text that is built at run time may read and write anything."""
    tokens.skip()
    if tokens.word() == "@" and tokens.word(2) == "=":
        tokens.skip(3)
    is_named = is_name(tokens.word()) and tokens.word() not in ("IMMEDIATE", "FORMAT", "SP_EXECUTESQL")
    subject = shown(".".join(tokens.name().parts)) if is_named else "dynamic SQL"
    return doubtful(Unresolved("opaque", subject))


def _variable_name(tokens: Tokens) -> str:
    sign = "@" * (tokens.take_any(("@", ":")) == "@")
    name = sign + tokens.next()
    while tokens.word() == "." and tokens.word(1):
        tokens.skip(2)
    return name


def _set_to(names: Sequence[str], expression: Tokens, analysis: Analysis) -> None:
    session = analysis.session
    if len(names) == 1 and expression.words == [STRING]:
        session.set_variable(names[0], Variable(NOTHING, text=expression.next()))
    elif "SELECT" in expression and len(names) > 1:
        relation = query_in(expression, analysis)
        members = relation.items[0].value.members if len(relation.items) == 1 else None
        assign(
            names,
            Relation([*map(Field, members, members.values())], relation.rows) if members else relation,
            analysis,
        )
    elif "SELECT" in expression:
        assign(names, Relation([Field(None, value_in(expression, analysis))]), analysis)
    elif expression and any(variable.value.routes for variable in session.variables.values()):
        try:
            _set(names[0], value_in(expression, analysis), NOTHING, analysis)
        except SqlError:
            return  # a setting whose value is not SQL


def _set(name: str, value: Value, rows: Value, analysis: Analysis, row: Relation | None = None) -> None:
    """Branches are not told apart, so a variable keeps what it may have had before."""
    before = analysis.session.variable(name) or Variable(NOTHING)
    sources = tuple(dict.fromkeys((*before.sources, *analysis.reads)))
    analysis.session.set_variable(name, Variable(merged([before.value, value, rows]), sources, row=row))


def _open(name: str, query: Tokens, analysis: Analysis) -> None:
    relation = query_in(query, analysis)
    record(analysis, None, None, relation.visible, relation.rows)
    analysis.session.set_variable(name, Variable(NOTHING, tuple(analysis.reads), row=relation))
