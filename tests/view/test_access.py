"""Who may use the page."""

import http.client
import urllib.parse

from playwright.sync_api import expect
from wall import record_wall


def status(view, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urllib.parse.urlsplit(view.address).port)
    body = "null" if method == "POST" else None
    connection.request(method, path, body, headers | {"Content-Type": "application/json"})
    return connection.getresponse().status


def test_a_foreign_host_or_origin_is_refused_and_no_path_names_a_file(view, bench):
    view.serve(record_wall(bench.folder / "wall"))
    assert status(view, "/api/news") == 200
    assert status(view, "/api/news", Host="localhost:9000") == 200
    assert status(view, "/api/news", Host="example.com") == 403
    assert status(view, "/api/capture", "POST", Origin="http://example.com") == 403
    assert status(view, "/api/capture", "POST", Origin="null") == 403
    assert status(view, "/api/capture", "POST", Origin=view.address[:-1]) == 200
    for path in "/download/../wall/recording.yaml", "/../Cargo.toml", "/download/recording.yaml":
        assert status(view, path) == 404


def test_any_other_address_needs_the_token_that_is_printed(view, bench):
    view.serve(record_wall(bench.folder / "wall"), listen="0.0.0.0:0")
    address = urllib.parse.urlsplit(view.address)
    assert len(address.path) > 32
    for path in "/", "/api/news", f"/{'0' * 32}/api/news":
        assert status(view, path) == 403
    page = view.context.new_page()
    page.goto(f"http://127.0.0.1:{address.port}{address.path}")
    expect(page.locator("#rig-status")).to_have_text("Ready")


def test_a_port_that_is_taken_is_named(view, bench):
    view.serve("--simulate")
    taken = urllib.parse.urlsplit(view.address).netloc
    result = bench.slcam("view", "--simulate", "--listen", taken)
    assert result.returncode == 2 and taken in result.stderr and "--listen" in result.stderr
