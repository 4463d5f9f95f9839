"""Tokens from the command to a real node, with the clients that people have, and the audit log of it."""

import json
import queue
import uuid

import grpc
import pytest
from openlineage.client import OpenLineageClient, event_v2
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult

from lineage_mesh.api.access.audit import AuditLog
from lineage_mesh.api.access.settings import AuditSettings
from lineage_mesh.api.access.visits import Visit
from lineage_mesh.client import Credentials, LineageClient
from lineage_mesh.emitter import Emitter
from lineage_mesh.model.errors import ForbiddenError, UnauthenticatedError, UnavailableError
from lineage_mesh.v1 import ingest_pb2, ingest_pb2_grpc
from tests.cli.support import cli
from tests.security.support import audit_lines, bearer, client_of, token_of, write_tokens
from tests.support.events import DB, at, run_event
from tests.support.processes import eventually, run_command


@pytest.fixture(scope="module")
def node(shared_mesh):
    tokens = shared_mesh.folder / "tokens.toml"
    write_tokens(tokens, writer={"role": "ingest"}, reader={"role": "read"})
    audit = shared_mesh.folder / "logs" / "audit.jsonl"
    node = shared_mesh.node("eu", None, "--tokens-file", tokens, "--audit-log", audit)
    node.tokens, node.audit = tokens, audit
    with client_of(node, "reader") as node.reader, client_of(node, "writer") as node.writer:
        yield node


def status_with(node, token):
    return node.http.get("/v1/status", headers={"authorization": f"Bearer {token}"}).status_code


def created(node, *arguments):
    result = cli("token", "create", *arguments, "--file", node.tokens)
    assert (result.exit_code, result.stderr) == (0, "")
    token = result.stdout.strip()
    eventually(lambda: status_with(node, token) != 401)
    return token


def test_a_token_is_made_used_listed_and_revoked_without_a_restart(node, tmp_path):
    token = created(node, 'ann "the analyst"', "--role", "read", "--region", "eu", "--days", "7")
    assert token not in node.tokens.read_text()
    (tmp_path / "token").write_text(token + "\n")
    (tmp_path / "mesh.toml").write_text(f'server = "{node.grpc}"\n[client]\ntoken_file = "token"\n')
    ways = [
        lambda: cli("status", "--server", node.grpc, LINEAGE_MESH_TOKEN=token),
        lambda: cli(
            "--token-file", tmp_path / "token", "status", "--server", node.grpc, LINEAGE_MESH_TOKEN="x"
        ),
        lambda: cli("status", "--config", tmp_path / "mesh.toml"),
    ]
    assert [way().exit_code for way in ways] == [0, 0, 0]
    assert 'regions = ["eu"]' in cli("token", "list", "--file", node.tokens).stdout

    node.tokens.write_text(node.tokens.read_text() + "# The next one.\n")
    kept = created(node, "kept", "--role", "read")
    assert cli("token", "revoke", 'ann "the analyst"', "--file", node.tokens).stdout == "Revoked 1 token.\n"
    eventually(lambda: status_with(node, token) == 401)
    assert all(way().exit_code == 2 and "revoked" in way().stderr for way in ways)
    assert status_with(node, kept) == 200
    assert "# The next one." in node.tokens.read_text()
    assert "needs a token" in cli("status", "--server", node.grpc).stderr


def test_an_entry_can_be_added_by_hand_and_can_expire(node):
    made = json.loads(cli("token", "create", "old", "--role", "read", "--format", "json").stdout)
    node.tokens.write_text(f"{node.tokens.read_text()}\n{made['entry']}expires = 2020-01-01\n")
    headers = {"authorization": f"Bearer {made['token']}"}
    eventually(lambda: "expired at 2020-01-01" in node.http.get("/v1/status", headers=headers).text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create", "x", "--role", "read", "--sensitivity", "secret"], "is not one of public, internal"),
        (["create", "x", "--role", "admin", "--namespace", "s3://a"], "only regions can limit"),
        (["create", "x", "--role", "read", "--region", "e u"], "regions"),
        (["revoke", "unheard-of"], "has no token named"),
    ],
)
def test_the_command_refuses_what_a_server_would(node, arguments, cause):
    before = node.tokens.read_text()
    result = cli("token", *arguments, "--file", node.tokens)
    assert (result.exit_code, result.stdout, node.tokens.read_text()) == (2, "", before)
    assert cause in result.stderr


def test_a_wrong_file_is_a_problem_and_the_last_good_one_stays(node):
    good = node.tokens.read_text()
    node.tokens.write_text(good + '[[tokens]]\nname = "half"\n')
    [problem] = eventually(node.reader.problems)
    assert (problem.reason, "sha256" in problem.subject) == ("tokens_refused", True)
    node.tokens.write_text(good)
    eventually(lambda: not node.reader.problems())


def test_a_token_is_revoked_even_while_the_server_refuses_the_file(node):
    token = created(node, "leaver", "--role", "read")
    wrong = '[[certificates]]\nname = "x"\ngrants = [{ role = "read", sensitivity = "typo" }]\n'
    node.tokens.write_text(node.tokens.read_text() + wrong)
    assert cli("token", "revoke", "leaver", "--file", node.tokens).exit_code == 0
    eventually(lambda: status_with(node, token) == 401)
    assert [it.reason for it in node.reader.problems()] == ["tokens_refused"]
    node.tokens.write_text(node.tokens.read_text().replace(wrong, ""))
    eventually(lambda: not node.reader.problems())


def test_revoking_ends_an_open_stream(node):
    token, requests = created(node, "streamer", "--role", "ingest"), queue.Queue()
    request = ingest_pb2.StreamEventsRequest(events=[json.dumps(run_event("streamed", 1))])
    with grpc.insecure_channel(node.grpc) as channel:
        stream = ingest_pb2_grpc.IngestServiceStub(channel).StreamEvents
        receipts = stream(iter(requests.get, None), metadata=[("authorization", f"Bearer {token}")])
        requests.put(request)
        assert next(receipts).receipt.accepted == 1
        cli("token", "revoke", "streamer", "--file", node.tokens)
        eventually(lambda: status_with(node, token) == 401)
        requests.put(request)
        with pytest.raises(grpc.RpcError) as raised:
            next(receipts)
        requests.put(None)
    assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_the_openlineage_client_works_with_its_api_key(node, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", node.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", token_of("writer"))
    event = event_v2.RunEvent(
        eventTime=at(1).isoformat(),
        eventType=event_v2.RunState.COMPLETE,
        run=event_v2.Run(str(uuid.uuid4())),
        job=event_v2.Job("jobs", "with a key"),
        inputs=[event_v2.InputDataset(DB, "ol.in")],
        outputs=[event_v2.OutputDataset(DB, "ol.out")],
    )
    OpenLineageClient().emit(event)
    assert len(node.reader.upstream("ol.out").edges) == 1


@pytest.mark.parametrize(("holder", "result"), [("writer", "SUCCESS"), ("reader", "FAILURE")])
def test_otlp_exporters_work_with_their_headers(node, monkeypatch, holder, result):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"authorization=Bearer%20{token_of(holder)}")
    with TracerProvider().get_tracer("test").start_as_current_span("work") as span:
        pass
    for exporter in (GrpcExporter(node.grpc, insecure=True), HttpExporter(f"{node.url}/v1/traces")):
        assert exporter.export([span]) == SpanExportResult[result]
        exporter.shutdown()


def test_the_client_and_the_emitter_take_a_token_that_changes(node, monkeypatch):
    tokens = iter([token_of("writer"), token_of("writer"), token_of("reader"), "wrong"])
    with LineageClient(node.grpc, credentials=Credentials(token=tokens.__next__)) as client:
        with Emitter(client, "billing").run("totals") as run:
            run.reads(DB, "emitted.in")
            run.writes(DB, "emitted.out")
        assert len(client.upstream("emitted.out").edges) == 1
        with pytest.raises(UnauthenticatedError):
            client.status()
    monkeypatch.setenv("LINEAGE_MESH_TOKEN", token_of("writer"))
    with LineageClient(node.grpc) as client, pytest.raises(ForbiddenError):
        client.upstream("emitted.out")


def test_the_audit_log_says_who_read_changed_or_was_refused_what(node):
    node.writer.ingest([run_event("audited", 1, ["audit.in"], ["audit.out"]), "{}"])
    node.http.post("/v1/lineage/sql?job=audit.sql", headers=bearer("writer"), content="DROP TABLE audit.t")
    node.reader.downstream("audit.in")
    node.http.get("/v1/asset?dataset=audit.none", headers=bearer("reader"))
    node.http.get("/v1/search?text=audit.", headers=bearer("writer"))
    node.http.get("/healthz")
    with pytest.raises(UnauthenticatedError):
        node.client.search("audit.")

    def recorded():
        lines = [line for line in audit_lines(node.audit) if "audit" in str(line)]
        assert [(it["caller"], it["operation"].rpartition("/")[2], it["outcome"]) for it in lines] == [
            ("writer", "StreamEvents", "ok"),
            ("writer", "sql", "ok"),
            ("reader", "Walk", "ok"),
            ("reader", "asset", "not_found"),
            ("writer", "search", "forbidden"),
        ]
        last = audit_lines(node.audit)[-1]
        assert (last["caller"], last["operation"][-6:], last["outcome"]) == (
            None,
            "Search",
            "unauthenticated",
        )
        return lines

    events, sql, walk, asset, _ = lines = eventually(recorded)
    assert (events["jobs"], events["assets"]) == (["jobs audited"], [f"{DB} audit.out"])
    assert (events["accepted"], events["rejected"], events["via"]) == (1, 1, "token")
    assert (sql["assets"], sql["accepted"]) == (["sql://default audit.t"], 1)
    assert (walk["request"]["start"]["dataset"], asset["request"]) == ("audit.in", {"dataset": "audit.none"})
    assert {line["peer"] for line in lines} == {"127.0.0.1"}
    assert node.audit.stat().st_mode & 0o777 == 0o600
    assert "healthz" not in node.audit.read_text()
    assert "lmt_" not in node.audit.read_text() + node.log.read_text()


def test_the_audit_log_is_rotated_and_loses_only_the_oldest(tmp_path):
    path = tmp_path / "audit.jsonl"
    for number in range(5):
        log = AuditLog(path, AuditSettings(max_mib=0.0001, keep_files=2))
        log.record(Visit("GET /", str(number)), "read")
        log.close()
    kept = {file.name: [line["peer"] for line in audit_lines(file)] for file in tmp_path.iterdir()}
    assert kept == {"audit.jsonl": ["4"], "audit.jsonl.1": ["3"], "audit.jsonl.2": ["2"]}


def test_requests_are_refused_before_an_audit_log_that_cannot_be_written_loses_them(tmp_path, monkeypatch):
    monkeypatch.setattr("lineage_mesh.api.access.audit._WAITING_BYTES", 100)
    folder = tmp_path / "logs"
    log = AuditLog(folder / "audit.jsonl", AuditSettings())
    folder.rename(tmp_path / "away")
    log.record(Visit("GET /", "waited"), "read")
    assert "No such file" in eventually(lambda: log.failure)
    with pytest.raises(UnavailableError, match="audit log"):
        log.require_room()
    folder.mkdir()
    log.close()
    log.require_room()
    assert [line["peer"] for line in audit_lines(folder / "audit.jsonl")] == ["waited"]


def test_the_command_line_ingests_with_a_token_that_cannot_read(node, tmp_path):
    def declaration(region):
        edge = {end: {"namespace": DB, "name": f"cli_{end}"} for end in ("source", "target")}
        return {"job": {"namespace": "jobs", "name": "by hand", "region": region}, "edges": [edge]}

    def sent(holder, *documents):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in documents))
        return cli(
            "ingest", tmp_path / "in.jsonl", "--server", node.grpc, LINEAGE_MESH_TOKEN=token_of(holder)
        )

    assert (
        sent("writer", run_event("by file", 1, ["cli_target"], ["cli_end"]), declaration("eu")).exit_code == 0
    )
    assert len(node.reader.upstream("cli_end").edges) == 2
    elsewhere = sent("writer", declaration("us"))
    assert (elsewhere.exit_code, "job.region" in elsewhere.stdout + elsewhere.stderr) == (1, True)
    assert "reader does not have the role ingest" in sent("reader", declaration("eu")).stderr


def test_completion_uses_the_token_file_before_the_command(node, tmp_path):
    node.writer.ingest([run_event("j", 1, [], ["completed"])])
    (tmp_path / "token").write_text(token_of("reader"))
    words = f"lineage-mesh --token-file {tmp_path / 'token'} upstream --server {node.grpc} complet"
    result = run_command(_LINEAGE_MESH_COMPLETE="complete_bash", COMP_WORDS=words, COMP_CWORD="6")
    assert result.stdout.split() == ["completed"]


def test_padding_does_not_hide_what_was_read_from_the_audit_log(node):
    node.http.get("/v1/search?" + "&" * 9000 + "text=padded-over-http", headers=bearer("reader"))
    node.reader.search("padded-over-grpc", region="x" * 9000)
    eventually(lambda: all(f"padded-over-{it}" in node.audit.read_text() for it in ("http", "grpc")))


def test_a_token_given_in_place_of_a_name_or_a_file_is_not_repeated(node):
    token = created(node, "leaked", "--role", "read")
    results = [cli("token", "revoke", token, "--file", node.tokens) for _ in range(2)]
    results.append(cli("--token-file", token, "status", "--server", node.grpc))
    assert [(it.exit_code, token in it.stdout + it.stderr) for it in results] == [
        (0, False),
        (2, False),
        (2, False),
    ]
    assert "leaked" not in node.tokens.read_text()
