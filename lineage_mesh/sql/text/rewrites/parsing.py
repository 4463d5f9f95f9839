"""Parses with the rules that always apply, and if that fails with the others too."""

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from lineage_mesh.sql.text.grammar import Grammar
from lineage_mesh.sql.text.rewrites import clickhouse, tables, words, writes
from lineage_mesh.sql.text.rewrites.edits import Edit, Rule
from lineage_mesh.sql.text.rewrites.joins import as_cross_joins
from lineage_mesh.sql.text.tokens import SqlError, Tokens

_RULE_SETS = (writes, tables, words)


def parse_leniently(tokens: Tokens, grammar: Grammar) -> exp.Expr:
    sets = (*_RULE_SETS, clickhouse) if grammar.name == "clickhouse" else _RULE_SETS
    tokens = _rewritten(tokens, grammar, [each.ALWAYS for each in sets])
    tokens = _edited(tokens, grammar, list(as_cross_joins(tokens.words)))
    try:
        return grammar.parse(tokens)
    except SqlError as error:
        simpler = _rewritten(tokens, grammar, [each.ON_FAILURE for each in sets])
        if simpler is tokens:
            raise
        try:
            return grammar.parse(simpler)
        except SqlError as later:
            raise max(error, later, key=lambda each: each.position) from None


def _rewritten(tokens: Tokens, grammar: Grammar, rule_sets: list[dict[str, Rule]]) -> Tokens:
    spelled = tokens.words
    present = set(spelled)
    edits = [
        edit
        for rules in rule_sets
        if not present.isdisjoint(rules)
        for index, word in enumerate(spelled)
        if word in rules and (word in ("*", "LIST") or tokens.word(index - 1) != ".")
        for edit in rules[word](tokens, index, grammar.name)
    ]
    return _edited(tokens, grammar, edits)


def _edited(tokens: Tokens, grammar: Grammar, edits: list[Edit]) -> Tokens:
    if not edits:
        return tokens
    old, new, done = tokens.items, [], 0
    for start, stop, replacement in sorted(edits, key=lambda edit: edit[:2]):
        if start >= done:
            new += old[done:start]
            new += [replacement] if isinstance(replacement, Token) else grammar.written(replacement).items
            done = stop
    return Tokens(tokens.source, new + old[done:])
