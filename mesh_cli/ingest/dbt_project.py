"""What dbt's own files around an artifact tell: what to read in a folder, and where the tables are."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

PROJECT_FILE = "dbt_project.yml"
DEFAULT_TARGET = ""  # dbt was run without --target
_ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json")
# Its compiled SQL is bare queries and statements on temporary tables; the manifest says it better.
_BY_PRODUCTS = re.compile(
    r"compiled|run|assets|graph\.gpickle|partial_parse\.\w+|(static_)?index\.html"
    r"|(graph_summary|semantic_manifest|sources|perf_info)\.json"
)
_VARIABLE = re.compile(
    r"""\{\{-?\s*env_var\(\s*(['"])(?P<name>.+?)\1\s*"""
    r"""(?:,\s*(['"]?)(?P<default>.*?)\3\s*)?\)(?:\s*\|\s*\w+)*\s*-?\}\}"""
)
# As dbt's OpenLineage integration writes them.
_NAMESPACES = {
    **{
        each: f"{each}://{{host}}:{{port}}"
        for each in ("postgres", "redshift", "clickhouse", "trino", "presto")
    },
    "watsonx_presto": "presto://{host}:{port}",
    "bigquery": "bigquery",
    "databricks": "databricks://{host}",
    "sqlserver": "mssql://{server}:{port}",
    "dremio": "dremio://{software_host}:{port}",
    "athena": "awsathena://athena.{region_name}.amazonaws.com",
    "duckdb": "duckdb://{path}",
    "mysql": "mysql://{server}:{port}",
}
_SPARK_PORTS = {"http": "443", "odbc": "443", "thrift": "10001"}


def artifacts_of(project: Path) -> list[Path]:
    stated = _rendered(_document(project / PROJECT_FILE).get("target-path"))
    target = project / (os.environ.get("DBT_TARGET_PATH") or stated or "target")
    return [target / name for name in _ARTIFACTS if os.path.isfile(target / name)]


def is_by_product(path: Path) -> bool:
    return bool(_BY_PRODUCTS.fullmatch(path.name)) and _holds_manifest(path.parent)


def _holds_manifest(folder: Path) -> bool:
    """Other tools have a manifest.json too."""
    try:
        with open(folder / _ARTIFACTS[0], "rb") as file:
            return b"dbt_schema_version" in file.read(4096)
    except OSError:
        return False


def profile_namespace(
    folder: Path, adapter: str | None, databases: Collection[str], target: str | None
) -> str | None:
    """Of the manifest in `folder`. `databases` are those of its models, in lower case.

    Only run results name the target. Without them, all the profile's targets that it fits must agree.
    """
    project = next(
        (each for each in (folder, *folder.resolve().parents[:2]) if (each / PROJECT_FILE).is_file()), None
    )
    places = (
        [os.environ.get("DBT_PROFILES_DIR"), project, "~/.dbt"]
        if project
        else [folder, folder.resolve().parent]
    )
    files = (Path(os.path.expanduser(place)) / "profiles.yml" for place in places if place)
    profiles = next((_document(file) for file in files if os.path.isfile(file)), {})
    wanted = _rendered(_document(project / PROJECT_FILE).get("profile")) if project else None
    outputs = [
        output
        for name, profile in profiles.items()
        if wanted in (None, name) and isinstance(profile, dict)
        for output in _outputs(profile, target)
    ]
    fitting = (each for each in outputs if adapter in (None, each.get("type")) and _fits(each, databases))
    namespaces = set(map(_namespace, fitting))
    return namespaces.pop() if len(namespaces) == 1 else None


def _outputs(profile: dict[Any, Any], target: str | None) -> Iterator[dict[str, str]]:
    outputs = profile.get("outputs")
    chosen = _rendered(profile.get("target")) if target == DEFAULT_TARGET else target
    for name, output in outputs.items() if isinstance(outputs, dict) else ():
        if isinstance(output, dict) and chosen in (None, name):
            yield {key: text for key, value in output.items() if (text := _rendered(value))}


def _fits(output: dict[str, str], databases: Collection[str]) -> bool:
    """Projects choose their schemas freely, but mostly stay in the target's database."""
    database = next((output[key] for key in ("database", "dbname", "catalog") if key in output), None)
    if database is None and output.get("type") == "duckdb":
        database = Path(output.get("path", "memory")).stem.rpartition(":")[2]
    return not (database and databases) or database.lower() in databases


def _namespace(output: dict[str, str]) -> str | None:
    try:
        match output["type"]:
            case "snowflake":
                return f"snowflake://{_snowflake_account(output['account'])}"
            case "spark":
                port = output.get("port") or _SPARK_PORTS.get(output["method"])
                return f"spark://{output['host']}" + (f":{port}" if port else "")
            case "fabric":
                return f"fabric-warehouse://{output['server']}" + (
                    f":{output['port']}" if "port" in output else ""
                )
            case "glue":
                account = output.get("account_id") or output["role_arn"].split(":")[4]
                return f"arn:aws:glue:{output['region']}:{account}"
            case adapter:
                return _NAMESPACES[adapter].format_map(output)
    except LookupError:
        return None


def _snowflake_account(account: str) -> str:
    """ORGANISATION-ACCOUNT stands alone. A locator gets Snowflake's default region and cloud."""
    parts = account.split(".")
    return parts[0] if "-" in parts[0] else ".".join([*parts, *("us-west-1", "aws")[len(parts) - 1 :]])


def _rendered(value: object) -> str | None:
    """None if it takes more of Jinja than env_var, or a variable that is not set."""

    def variable(call: re.Match[str]) -> str:
        return os.environ.get(call["name"], call[0] if call["default"] is None else call["default"])

    text = _VARIABLE.sub(variable, str(value)) if isinstance(value, str | int) else "{{"
    return None if "{{" in text or "{%" in text else text


def _document(path: Path) -> dict[Any, Any]:
    """Empty if it cannot be read: the node then says that it lacks a namespace. No error quotes a profile."""
    try:
        document = yaml.safe_load(path.read_bytes())
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return {}
    return document if isinstance(document, dict) else {}
