"""What a server does with a bundle. web/e2e tests the real one in a browser."""

import http.client
import os

import pytest

from lineage_mesh.web import bundle
from tests.security.support import bearer, node_in_thread, web_of, write_tokens

BROWSER = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
SCRIPT = "export const answer = 42;\n" * 100


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    auth = {"tokens_file": write_tokens(folder / "tokens.toml", reader={"role": "read"})}
    with node_in_thread(folder, auth=auth) as addresses:
        yield addresses


@pytest.fixture
def web(server):
    with web_of(server) as client:
        yield client


@pytest.fixture(autouse=True)
def static(tmp_path, monkeypatch):
    folder = tmp_path / "static"
    (folder / "assets" / "folder").mkdir(parents=True)
    (folder / "index.html").write_text("<title>first</title>")
    (folder / "assets" / "index-a_B-1.js").write_text(SCRIPT)
    (tmp_path / "private.js").write_text("private")
    monkeypatch.setattr(bundle, "STATIC", folder)
    return folder


def test_a_browser_gets_the_page_without_a_token_and_a_program_gets_json_with_one(web):
    page = web.get("/?dataset=orders", headers=BROWSER)
    assert (page.text, page.headers["content-type"]) == ("<title>first</title>", "text/html; charset=utf-8")
    assert web.head("/", headers=BROWSER).headers["content-length"] == "20"
    assert web.get("/").status_code == web.get("/v1/status", headers=BROWSER).status_code == 401
    about = web.get("/", headers=bearer("reader"))
    assert (about.json()["role"], about.headers["vary"]) == ("node", "Accept")


@pytest.mark.parametrize("path", ["/", "/assets/index-a_B-1.js"])
def test_the_policy_allows_nothing_inline_or_from_elsewhere(web, path):
    headers = web.get(path, headers=BROWSER).headers
    policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
    assert policy.pop("img-src") == "'self' data:"
    assert set(policy.values()) == {"'self'", "'none'"}
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert (headers["x-content-type-options"], headers["referrer-policy"]) == ("nosniff", "no-referrer")


def test_assets_are_kept_for_good_and_the_page_until_it_is_built_again(web, static):
    assert "immutable" in web.get("/assets/index-a_B-1.js").headers["cache-control"]
    page = web.get("/", headers=BROWSER)
    assert page.headers["cache-control"] == "no-cache"
    again = BROWSER | {"if-none-match": page.headers["etag"]}
    assert web.get("/", headers=again).status_code == 304
    (static / "index.html").write_text("<title>second</title>")
    os.utime(static / "index.html", (1, 1))
    assert web.get("/", headers=again).text == "<title>second</title>"


@pytest.mark.parametrize(
    ("accepted", "used"),
    [("gzip, br", "gzip"), ("br, gzip;q=0.5", "gzip"), ("identity", None), ("gzip;q=0, br", None)],
)
def test_assets_are_compressed_for_those_who_can_read_that(web, accepted, used):
    script = web.get("/assets/index-a_B-1.js", headers={"accept-encoding": accepted})
    assert (script.text, script.headers.get("content-encoding")) == (SCRIPT, used)
    assert script.headers["content-type"] == "text/javascript; charset=utf-8"


@pytest.mark.parametrize(
    "name", ["gone.js", "", "folder", "..", "../../private.js", "..%2F..%2Fprivate.js", "%00", "../v1/status"]
)
def test_nothing_else_is_open_under_assets(server, name):
    connection = http.client.HTTPConnection(server.http)  # httpx would tidy the path
    connection.request("GET", f"/assets/{name}")
    response = connection.getresponse()
    assert (response.status, response.getheader("cache-control")) == (404, None)
    connection.close()


def test_without_a_bundle_the_page_says_how_to_get_it(web, static):
    (static / "index.html").unlink()
    page = web.get("/", headers=BROWSER)
    assert (page.status_code, page.headers["cache-control"]) == (200, "no-cache")
    assert "Node.js" in page.text and "make web" in page.text
