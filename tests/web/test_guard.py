import pytest

from attrsearch.webui.app import create_app
from attrsearch.webui.guard import WRONG_PASSWORDS_A_MINUTE, Access

PASSWORD = "correct hörse"
SIGNED_IN = ("anyone", PASSWORD)


@pytest.fixture
def shared(album):
    return create_app(album, access=Access(PASSWORD, ("Photos.example",))).test_client()


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/v1/status", "/api/v1/nothing"])
def test_every_answer_carries_the_strict_policy(client, path):
    with client.get(path) as response:
        policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert response.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8765", 200),
        ("LOCALHOST", 200),
        ("127.0.0.1:8765", 200),
        ("[::1]:8765", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example:8765", 403),
        ("192.0.2.7", 403),
    ],
)
def test_a_private_server_answers_to_loopback_names_only(client, host, status):
    assert client.get("/api/v1/status", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("host", "status"), [("photos.example", 200), ("192.0.2.7:80", 200), ("other.example", 403)]
)
def test_a_shared_server_also_answers_to_addresses_and_allowed_names(shared, host, status):
    assert shared.get("/api/v1/status", headers={"Host": host}, auth=SIGNED_IN).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_can_neither_read_nor_change(client, album, headers):
    search = {"name": "birds", "parameters": "q=bird"}
    assert client.get("/api/v1/photos/1/thumbnail", headers=headers).status_code == 403
    assert client.post("/api/v1/searches", json=search, headers=headers).status_code == 403
    assert album.searches.all() == []
    assert (
        client.post("/api/v1/searches", json=search, headers={"Origin": "http://localhost"}).status_code
        == 201
    )


def test_another_site_can_link_to_the_page(client):
    with client.get("/?q=bird", headers={"Sec-Fetch-Site": "cross-site"}) as response:
        assert response.status_code == 200


def test_every_route_of_a_shared_server_needs_the_password(shared):
    for rule in shared.application.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, "1"))[1]
        for method in rule.methods:
            response = shared.open(path, method=method)
            assert response.status_code == 401, (method, path)
            assert response.www_authenticate.type == "basic"


def test_the_password_is_taken_as_a_login_or_as_a_token(shared):
    assert shared.get("/api/v1/status", auth=SIGNED_IN).status_code == 200
    assert shared.get("/api/v1/status", headers={"Authorization": f"Bearer {PASSWORD}"}).status_code == 200
    for wrong in ("Bearer", "Bearer wrong", "Basic Og==", "Digest username=x"):
        assert shared.get("/api/v1/status", headers={"Authorization": wrong}).status_code == 401


def test_too_many_wrong_passwords_make_that_client_wait_and_no_other(shared):
    for _ in range(WRONG_PASSWORDS_A_MINUTE):
        assert shared.get("/api/v1/status", auth=("anyone", "wrong")).status_code == 401
    assert shared.get("/api/v1/status", auth=SIGNED_IN).status_code == 429
    elsewhere = {"REMOTE_ADDR": "192.0.2.8"}
    assert shared.get("/api/v1/status", auth=SIGNED_IN, environ_overrides=elsewhere).status_code == 200


def test_a_shared_server_keeps_its_disk_to_itself(shared, tmp_path):
    assert shared.get("/api/v1/disk", auth=SIGNED_IN).status_code == 403
    assert shared.delete("/api/v1/roots/1", auth=SIGNED_IN).status_code == 403
    assert shared.post("/api/v1/roots", json={"path": str(tmp_path)}, auth=SIGNED_IN).status_code == 403
