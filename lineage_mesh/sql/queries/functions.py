"""What functions do with their arguments, by name. Any other computes its value from all of them."""

import re
from functools import lru_cache

from sqlglot import exp

from lineage_mesh.sql.values import CONDITION, DIRECT, SORT
from lineage_mesh.sql.words import word_set

_STANDARD_PSEUDO_COLUMNS = word_set(
    """default sysdate systimestamp localtime localtimestamp current_user session_user current_role
    current_schema current_catalog system_user true false"""
)
_HADOOP_PSEUDO_COLUMNS = word_set("input__file__name block__offset__inside__file grouping__id _metadata")
_PSEUDO_COLUMNS = {
    **dict.fromkeys(("hive", "spark", "databricks"), _HADOOP_PSEUDO_COLUMNS),
    "bigquery": word_set("_partitiontime _partitiondate _table_suffix _file_name"),
    "clickhouse": word_set(
        "_topic _key _partition _offset _timestamp _timestamp_ms _path _file _part _table"
    ),
    "mysql": word_set("utc_date utc_time utc_timestamp"),
    "oracle": word_set("rownum rowid user"),
    "postgres": word_set("ctid xmin xmax tableoid user"),
    "trino": word_set("$path $file_size $file_modified_time $partition"),
    "tsql": word_set("$action user"),
}
ROW_GENERATORS = word_set(
    """EXPLODE EXPLODE_OUTER POSEXPLODE POSEXPLODE_OUTER INLINE INLINE_OUTER UNNEST ARRAYJOIN GENERATE_SERIES
    JSON_ARRAY_ELEMENTS JSONB_ARRAY_ELEMENTS JSON_ARRAY_ELEMENTS_TEXT JSONB_ARRAY_ELEMENTS_TEXT
    REGEXP_SPLIT_TO_TABLE GENERATE_SUBSCRIPTS"""
)
TIME_WINDOWS = ("WINDOW", "SESSION_WINDOW")  # Spark's, which make a column of their own name
ROW_TAKERS = word_set("ROW_TO_JSON TO_JSON TO_JSONB JSON_AGG JSONB_AGG TO_JSON_STRING HSTORE")
TSQL_METHODS = word_set("VALUE QUERY NODES EXIST TOSTRING STASTEXT STDISTANCE GETLEVEL GETANCESTOR")
STRUCT_BUILDERS = word_set("STRUCT ROW TUPLE STRUCT_PACK")
PAIR_BUILDERS = word_set("NAMED_STRUCT")  # of names and values in turn
# A struct that passes through one of these keeps its members apart.
SHAPE_KEEPERS = ROW_GENERATORS | word_set(
    """ARRAY ARRAY_AGG COLLECT_LIST COLLECT_SET LIST GROUPARRAY ANY_VALUE ARBITRARY FIRST LAST FIRST_VALUE
    LAST_VALUE MIN MAX COALESCE IF IFNULL MAX_BY MIN_BY ARG_MAX ARG_MIN"""
)

_SPELLINGS: dict[type, str] = {exp.OpenJSON: "OPENJSON", exp.DecodeCase: "DECODE"}
_AGGREGATES = frozenset(
    name.replace("_", "")
    for name, function in exp.FUNCTION_BY_NAME.items()
    if issubclass(function, exp.AggFunc)
) | word_set(
    """COLLECTLIST COLLECTSET COLLECT LISTAGG STRINGAGG LIST ARBITRARY MEAN EVERY BOOLAND BOOLOR BITAND BITOR
    COUNTBIG PERCENTILE PERCENTILEAPPROX APPROXPERCENTILE APPROXCOUNTDISTINCT MAPAGG JSONAGG JSONBAGG
    HISTOGRAM PRODUCT STDEV VAR VARPOP VARSAMP ANY ANYLAST UNIQ UNIQEXACT UNIQCOMBINED UNIQHLL12
    GROUPARRAY GROUPUNIQARRAY TOPK QUANTILES QUANTILECONT QUANTILEDISC QUANTILEEXACT QUANTILETDIGEST"""
)
_COUNTS = re.compile(r"(?:APPROX)?COUNT(?:IF|BIG|DISTINCT)?|APPROXDISTINCT|UNIQ\w*")
_OBSCURES = re.compile(
    r"(?:HALF)?MD[245]\w*|SHA\d*|\w*(?:HASH|ENCRYPT|HMAC|FINGERPRINT)\w*|CRC\d+|MASK|DIGEST"
)
_COMBINATORS = re.compile(r"(?:IF|ARRAY|STATE|SIMPLESTATE|MERGE|DISTINCT|ORNULL|ORDEFAULT|MAP|FOREACH)+$")

_DATE_PART = re.compile(
    r"(?:nano|micro|milli)?seconds?|minutes?|hours?|(?:iso)?(?:day|week|month|quarter|year)s?|date|decade|century"
    r"|epoch\w*|dayof\w+|weekday|dow|doy|y|yy|yyyy|yr|q|qq|m|mm|mon|w|wk|ww|d|dd|dy|dw|h|hh|hr|mi|min|n|s|ss|sec"
    r"|ms|mcs|ns|iso_week|frac_second",
    re.I,
)
_UNIT_OF_THREE = word_set(
    "DATEADD DATEDIFF DATEDIFFBIG TIMESTAMPADD TIMESTAMPDIFF TIMEADD TIMEDIFF DATEBUCKET"
)
_UNIT_OF_TWO = word_set("DATETRUNC DATEPART DATENAME")
_UNIT_LAST = re.compile(r"(?:DATE|DATETIME|TIME|TIMESTAMP)(?:TRUNC|DIFF)|LASTDAY")


def is_pseudo_column(key: str, dialect: str) -> bool:
    """Whether it only looks like a column: the engine supplies it."""
    is_own = key in _PSEUDO_COLUMNS.get(dialect, ()) or (
        dialect == "snowflake" and key.startswith("metadata$")
    )
    return is_own or key in _STANDARD_PSEUDO_COLUMNS


def name_of(call: exp.Expr) -> str:
    if isinstance(call, (exp.Anonymous, exp.AnonymousAggFunc, exp.ParameterizedAgg)):
        return call.name.upper()
    return _SPELLINGS.get(type(call)) or (call.sql_name() if isinstance(call, exp.Func) else "")


@lru_cache(4096)
def is_aggregate(name: str) -> bool:
    bare = name.replace("_", "")
    return bare in _AGGREGATES or _COMBINATORS.sub("", bare) in _AGGREGATES


@lru_cache(4096)
def is_masking(name: str) -> bool:
    """Whether the input cannot be read back from the result."""
    bare = name.replace("_", "")
    return bool(_COUNTS.fullmatch(bare) or _OBSCURES.fullmatch(bare))


def roles_of(name: str, arguments: list[exp.Expr], dialect: str) -> list[str | None]:
    """How each argument acts on the result; None for one that is a keyword."""
    count, bare = len(arguments), name.replace("_", "")
    roles: list[str | None] = [DIRECT] * count
    if bare in ("IF", "IFF", "IIF", "NVL2") and count:
        roles[0] = CONDITION
    elif bare == "IDENTITY" and dialect == "tsql" and count:
        roles[0] = None
    elif bare == "MULTIIF":
        roles[: count - 1 : 2] = [CONDITION] * (count // 2)
    elif bare == "DECODE" and count > 2:
        roles[0] = CONDITION
        roles[1 : count - 1 : 2] = [CONDITION] * ((count - 1) // 2)
    elif bare in ("MAXBY", "MINBY", "ARGMAX", "ARGMIN") and count > 1:
        roles[1] = SORT
    elif bare.endswith("IF") and count > 1 and is_aggregate(bare):
        roles[-1] = CONDITION
    elif count > 1 and (unit := _unit_index(bare, count, dialect)) is not None and _is_unit(arguments[unit]):
        roles[unit] = None
    return roles


def _unit_index(name: str, count: int, dialect: str) -> int | None:
    if dialect == "bigquery" or name == "LASTDAY":
        return (2 if name.endswith("DIFF") else 1) % count if _UNIT_LAST.fullmatch(name) else None
    return 0 if name in _UNIT_OF_TWO or (name in _UNIT_OF_THREE and count > 2) else None


def _is_unit(node: exp.Expr) -> bool:
    """BigQuery's WEEK(MONDAY) is one too."""
    is_word = isinstance(node, exp.Anonymous) or (isinstance(node, exp.Column) and not node.table)
    return is_word and bool(_DATE_PART.fullmatch(node.name))
