"""Sends dbt's artifacts. Those of one folder go together, and with the namespace of the profile near them."""

import contextlib
from pathlib import Path

import msgspec

from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import InvalidInputError, TooLargeError
from mesh_cli.ingest.dbt_project import DEFAULT_TARGET, profile_namespace
from mesh_cli.ingest.kinds import Kind
from mesh_cli.ingest.report import Finding, Origin, Report


class _Metadata(msgspec.Struct):
    adapter_type: str | None = None
    invocation_id: str | None = None


class _Node(msgspec.Struct):
    resource_type: str | None = None
    database: str | None = None


class _Arguments(msgspec.Struct):
    target: str | None = None


class _Artifact(msgspec.Struct):
    """What tells the target."""

    metadata: _Metadata
    nodes: dict[str, _Node] = {}
    args: _Arguments | None = None


class DbtSender:
    def __init__(
        self, client: LineageClient, report: Report, namespace: str | None, job_namespace: str | None
    ) -> None:
        self._client = client
        self._report = report
        self._namespace = namespace
        self._job_namespace = job_namespace
        self._held: dict[Path, list[tuple[Origin, str]]] = {}

    def send(self, origin: Origin, text: str) -> None:
        file = Path(origin.file)
        # A walk comes back to a folder after those within it.
        self._send_folders([folder for folder in self._held if folder not in file.parents])
        self._held.setdefault(file.parent, []).append((origin, text))

    def flush(self) -> None:
        self._send_folders(list(self._held))

    def _send_folders(self, folders: list[Path]) -> None:
        for held in map(self._held.pop, folders):
            self._send(held, self._namespace or _namespace_near(held))

    def _send(self, held: list[tuple[Origin, str]], namespace: str | None) -> None:
        texts = (text.encode() for _, text in held)
        try:
            receipt = self._client.ingest_dbt(*texts, namespace=namespace, job_namespace=self._job_namespace)
        except InvalidInputError as error:
            for each in held:
                if isinstance(error, TooLargeError) and len(held) > 1:
                    self._send([each], namespace)
                else:
                    self._report.reject(each[0], error.message, error.field)
            return
        self._report.count(receipt, Kind.DBT)
        for findings, problems in (
            (self._report.errors, receipt.errors),
            (self._report.warnings, receipt.warnings),
        ):
            findings.extend(Finding(*held[each.index][0], each.field, each.reason) for each in problems)


def _namespace_near(held: list[tuple[Origin, str]]) -> str | None:
    file, artifacts = Path(held[0][0].file), []
    for _, text in held:
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            artifacts.append(msgspec.json.decode(text, type=_Artifact))
    manifests = [each for each in artifacts if any(node.resource_type for node in each.nodes.values())]
    if not file.is_file() or len(manifests) != 1:
        return None
    metadata, nodes = manifests[0].metadata, manifests[0].nodes.values()
    databases = {node.database.lower() for node in nodes if node.resource_type == "model" and node.database}
    targets = (
        each.args.target or DEFAULT_TARGET
        for each in artifacts
        if each.args and each.metadata.invocation_id == metadata.invocation_id
    )
    return profile_namespace(file.parent, metadata.adapter_type, databases, next(targets, None))
