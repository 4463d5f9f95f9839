"""Seeded random queries over small tables of integers. Each gives the same rows however it is run."""

import itertools
import random

TABLES = {"t1": ("k", "a", "b", "c"), "t2": ("k", "d", "e", "f"), "t3": ("j", "g", "h", "i")}


class Queries:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.tables = dict(TABLES)

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, chance=0.3):
        return self.random.random() < chance

    def query(self, depth):
        """The text, and the names of its columns."""
        kinds = [self.select] * 3 + [self.grouped, self.starred]
        return self.pick(
            *kinds, *[self.compound, self.with_cte, self.reshaped, self.recursive] * (depth > 0)
        )(depth)

    def source(self, depth):
        alias = self.name("s")
        if depth and self.maybe(0.5):
            text, columns = self.query(depth - 1)
            if self.maybe(0.2):
                columns = [self.name("r") for _ in columns]
                return f"({text}) {alias}({', '.join(columns)})", alias, columns
            return f"({text}) {alias}", alias, columns
        table = self.pick(*self.tables)
        return f"{table} {alias}", alias, self.tables[table]

    def sources(self, depth):
        text, alias, names = self.source(depth)
        columns = [(alias, name) for name in names]
        if self.maybe(0.5):
            other, alias, names = self.source(depth)
            kind = self.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN")
            text += f" {kind} {other} ON {'.'.join(self.pick(*columns))} = {alias}.{self.pick(*names)}"
            columns += [(alias, name) for name in names] if kind[:4] not in ("SEMI", "ANTI") else []
        unique = [name for _, name in columns]
        spelled = [
            name if unique.count(name) == 1 and self.maybe() else f"{alias}.{name}" for alias, name in columns
        ]
        if self.maybe(0.1):
            alias = self.name("u")
            text += f", unnest([{self.pick(*spelled)}, {self.pick(*spelled)}]) {alias}(item)"
            spelled.append(f"{alias}.item")
        return text, spelled

    def value(self, columns, depth=2):
        if not depth or self.maybe(0.4):
            return self.pick(*columns)

        def inner():
            return self.value(columns, depth - 1)

        return self.pick(
            lambda: f"({inner()} {self.pick('+', '-')} {inner()})",
            lambda: f"{self.pick('coalesce', 'greatest', 'nullif')}({inner()}, {inner()})",
            lambda: f"CASE WHEN {self.condition(columns, depth - 1)} THEN {inner()} ELSE {inner()} END",
            lambda: f"if({inner()} > 2, {inner()}, 0)",
            lambda: f"CAST({inner()} AS BIGINT)",
            lambda: f"({{'p': {inner()}, 'q': {inner()}}}).{self.pick('p', 'q')}",
            lambda: f"list_sum(list_transform([{self.pick(*columns)}], lambda z: z + {self.pick(*columns)}))",
            lambda: self.subquery("max({})", columns),
        )()

    def subquery(self, form, outer):
        table, alias = self.pick(*TABLES), self.name("q")
        own = [f"{alias}.{name}" for name in TABLES[table]]
        qualified = [column for column in outer if "." in column] or ["2"]
        condition = f"{self.pick(*own)} {self.pick('=', '<')} {self.pick(*qualified)}"
        return f"(SELECT {form.format(self.pick(*own))} FROM {table} {alias} WHERE {condition})"

    def condition(self, columns, depth=1):
        return self.pick(
            lambda: f"{self.value(columns, depth)} {self.pick('<', '>=', '<>')} {self.pick('2', *columns)}",
            lambda: f"({self.pick(*columns)} BETWEEN 1 AND 3 OR {self.pick(*columns)} IS NULL)",
            lambda: f"{self.pick(*columns)} IN {self.subquery('{}', [])}",
            lambda: f"{self.pick('', 'NOT ')}EXISTS {self.subquery('1', columns)}",
        )()

    def window(self, columns):
        function = self.pick("rank()", f"sum({self.pick(*columns)})")
        return f"{function} OVER (PARTITION BY {self.pick(*columns)} ORDER BY {self.pick(*columns)})"

    def select(self, depth, width=None):
        text, columns = self.sources(depth)
        names = [self.name("c") for _ in range(width or self.pick(2, 3, 4))]
        values = [self.window(columns) if self.maybe(0.15) else self.value(columns) for _ in names]
        if len(names) > 1 and "(SELECT" not in values[0] and self.maybe(0.2):
            values[-1] = f"{names[0]} + 1"
        listed = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
        text = f"SELECT {'DISTINCT ' * self.maybe(0.1)}{listed} FROM {text}"
        text += f" WHERE {self.condition(columns)}" * self.maybe()
        text += f" QUALIFY {self.window(columns)} < 4" * self.maybe(0.1)
        return text + " ORDER BY ALL LIMIT 5" * self.maybe(0.1), names

    def grouped(self, depth):
        text, columns = self.sources(depth)
        key, names = self.pick(*columns), [self.name("g") for _ in range(3)]
        first = f"{self.pick('sum', 'min', 'count')}({self.value(columns, 1)})"
        second = self.pick("count(*)", f"max({self.pick(*columns)}) FILTER (WHERE {self.pick(*columns)} > 1)")
        grouping = self.pick("1", "ALL", key, names[0], f"ROLLUP ({key})", f"{key}, {self.pick(*columns)}")
        having = f" HAVING sum({self.pick(*columns)}) > 2" * self.maybe()
        listed = f"{key} AS {names[0]}, {first} AS {names[1]}, {second} AS {names[2]}"
        return f"SELECT {listed} FROM {text} GROUP BY {grouping}{having}", names

    def starred(self, depth):
        if self.maybe():
            join = self.pick("JOIN t2 USING (k)", "FULL JOIN t2 USING (k)", "NATURAL RIGHT JOIN t2")
            return f"SELECT * FROM t1 {join}", ["k", "a", "b", "c", "d", "e", "f"]
        text, alias, (first, *others) = self.source(depth)
        new = self.name("n")
        modifier, names = self.pick(
            ("", [first, *others]),
            (f"REPLACE ({self.pick(first, *others)} + 1 AS {first})", [first, *others]),
            (f"RENAME ({first} AS {new})", [new, *others]),
            *[(f"EXCLUDE ({first})", others)] * bool(others),
        )
        return f"SELECT {self.pick('*', f'{alias}.*')} {modifier} FROM {text}", names

    def compound(self, depth):
        left, names = self.query(depth - 1)
        right, others = self.select(depth - 1, len(names))
        operation = self.pick("UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "UNION ALL BY NAME")
        return f"({left}) {operation} ({right})", [*names, *others] if "NAME" in operation else names

    def with_cte(self, depth):
        body, columns = self.query(depth - 1)
        name, outer = self.name("w"), self.tables
        self.tables = {**outer, name: columns}
        text, names = self.select(depth - 1)
        self.tables = outer
        return f"WITH {name} AS ({body}) {text}", names

    def recursive(self, depth):
        anchor, _ = self.select(0, 3)
        name, names = self.name("w"), [self.name("c") for _ in range(3)]
        step = f"SELECT n + 1, {', '.join(self.random.sample(names, 3))} FROM {name} WHERE n < 3"
        body = f"SELECT 0, * FROM ({anchor}) UNION ALL {step}"
        return (
            f"WITH RECURSIVE {name} (n, {', '.join(names)}) AS ({body}) SELECT {names[0]} FROM {name}",
            names[:1],
        )

    def reshaped(self, depth):
        text, (key, kind, amount) = self.select(depth - 1, 3)
        one, two = self.name("p"), self.name("p")
        if self.maybe(0.5):
            pivot = f"PIVOT (sum({amount}) FOR {kind} IN (1 AS {one}, 2 AS {two}))"
            return f"SELECT * FROM ({text}) {pivot}", [key, one, two]
        return f"SELECT {key}, {one} FROM ({text}) UNPIVOT ({one} FOR {two} IN ({kind}, {amount}))", [
            key,
            one,
        ]
