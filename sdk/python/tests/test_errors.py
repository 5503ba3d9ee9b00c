"""Each mistake gives an error that names its cause and its cure."""

import datetime
import json
import socket

import pytest
from beam_agent import Agent, generate_identity
from support import fails
from support.website import website

ECHO = "echo@beam.directory"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://127.0.0.1/k/secret", "must begin with http:// or https://"),
        ("http://127.0.0.1:secret", "no valid host and port"),
        ("http://", "no valid host and port"),
        ("", "no valid host and port"),
        ("http://ann:secret@127.0.0.1", "no user name"),
        ("127.0.0.1?apiKey=secret", "query"),
    ],
)
def test_a_malformed_url(url, cause):
    with fails("INVALID_URL", cause, "set `url` or BEAM_URL") as raised:
        Agent("ann@beam.directory", url=url)
    assert "secret" not in str(raised.value)
    assert raised.value.__context__ is None


@pytest.mark.parametrize(
    "url", ["localhost:3100", "\ufeff HTTP://LocalHost:3100//\r\n", "http://localhost:3100/k/key/"]
)
def test_an_untidy_url_means_the_tidy_one(url):
    assert Agent("ann@beam.directory", url=url).url == "http://localhost:3100"


def test_the_default_directory_is_the_local_one(monkeypatch):
    monkeypatch.setenv("BEAM_URL", " ")
    assert Agent("ann@beam.directory").url == "http://127.0.0.1:3100"


@pytest.mark.parametrize("status", [200, 302, 404])
async def test_the_url_of_something_else(home, start, status):
    with (
        website(lambda *_: (status, "text/html", [b"<h1>Welcome</h1>"])) as url,
        fails("NOT_A_DIRECTORY", f"{url} is not a Beam directory", "set `url` or BEAM_URL"),
    ):
        await start("ann", url=url)
    assert not list(home.iterdir())


async def test_a_wrong_path_at_a_directory(directory, start):
    with fails("NOT_A_DIRECTORY", "/api is not a Beam directory", "set `url` or BEAM_URL"):
        await start("ann", url=f"{directory.url}/api")


async def test_a_directory_that_is_down(start):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}"
        with fails("UNREACHABLE", f"cannot reach the directory at {url}", "beam-directory serve"):
            await start("ann", url=url)


async def test_a_taken_id(start):
    ann = await start("ann")
    with fails("ID_TAKEN", ann.id, "another key", "other.json", "choose another ID"):
        await start("ann", identity="other.json")


async def test_an_identity_file_that_cannot_be_read_or_written(home, start):
    (home / "folder").mkdir()
    with fails("INVALID_IDENTITY", "folder cannot be read (Is a directory)", "BEAM_IDENTITY"):
        await start("ann", identity="folder")
    (home / "file").touch()
    with fails("INVALID_IDENTITY", "ann.json cannot be written", "BEAM_IDENTITY"):
        await start("ann", identity="file/ann.json")


async def test_a_damaged_identity_file_is_neither_quoted_nor_replaced(home, id_of, start):
    good, other = generate_identity(id_of("ann")), generate_identity(id_of("bob"))
    for text, phrases in [
        (json.dumps(good)[:-1], ["is not JSON with", "restore it"]),
        (json.dumps(good["privateKeyBase64"]), ["is not JSON with", "restore it"]),
        (json.dumps({**other, "beamId": id_of("ann"), "publicKeyBase64": "x"}), ["pair of"]),
        (json.dumps({**good, "publicKeyBase64": other["publicKeyBase64"]}), ["pair of"]),
        (json.dumps(other), [f"belongs to {id_of('bob')}", "use that ID"]),
    ]:
        (home / "ann.json").write_text(text)
        with fails("INVALID_IDENTITY", "ann.json", *phrases) as raised:
            await start("ann", identity="ann.json")
        assert good["privateKeyBase64"] not in str(raised.value)
        assert raised.value.__context__ is None
        assert (home / "ann.json").read_text() == text


def loop():
    payload = {}
    payload["again"] = payload
    return payload


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({"at": [0, datetime.date.min]}, "payload['at'][1] is of type date"),
        ({"payload": {"bytes": b""}}, "payload['payload']['bytes'] is of type bytes"),
        ({"score": float("nan")}, "payload['score'] is nan"),
        ({"by": {(1, 2): 3}}, "payload['by'] has a key of type tuple"),
        ({1: "a", "1": "b"}, "payload has a key twice"),
        (loop(), "contains itself"),
    ],
)
async def test_a_payload_that_is_not_json(caller, payload, cause):
    with fails("INVALID_PAYLOAD", cause, "use only dicts, lists"):
        await caller.call(ECHO, "say", payload)


async def test_a_payload_that_is_no_object_or_too_large(caller):
    with fails("INVALID_PAYLOAD", "of type list", "put it in a dict"):
        await caller.call(ECHO, "say", [1])
    with fails("TOO_LARGE", "256 KiB", "as `files`"):
        await caller.call(ECHO, "say", {"text": "x" * 256 * 1024})


def test_a_malformed_id_or_option():
    with fails("INVALID_ID", "'ann@example.com'", "agent@org.beam.directory"):
        Agent("ann@example.com")
    with fails("INVALID_OPTION", "`lease`", "from 5 to 3600"):
        Agent("ann@beam.directory", lease=1)


async def test_an_agent_that_is_not_running(id_of):
    agent = Agent(id_of("ann"))
    with fails("NOT_STARTED", "async with"):
        await agent.call(ECHO, "say")
    async with agent:
        pass
    with fails("CLOSED", "async with"):
        await agent.find("anyone")
