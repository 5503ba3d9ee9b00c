"""An agent's identity file, and its registration."""

import asyncio
import json
import stat

import httpx2
import pytest
from beam_agent import Agent, generate_identity
from support import fails
from support.directory import ADMIN_TOKEN, provided


async def key_of(agent):
    async with agent:
        return (await agent.lookup(agent.id)).public_key


async def test_the_identity_is_made_once_for_its_owner_alone(home, id_of):
    first = await key_of(Agent(id_of("ann")))
    assert await key_of(Agent(f"\ufeff {id_of('ann').upper()}\n")) == first

    (file,) = home.iterdir()
    assert file.name == f"{id_of('ann')}.identity.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text())["publicKeyBase64"] == first


async def test_processes_that_start_together_get_one_key(id_of):
    keys = await asyncio.gather(*(key_of(Agent(id_of("pool"))) for _ in range(8)))
    assert len(set(keys)) == 1


async def test_the_command_lines_file_is_used_by_its_agent_only(home, id_of, launch):
    await (await launch(provided("BEAM_TEST_BINARY"), "identity", "new", id_of("ann"))).ends()
    saved = json.loads((home / "beam.identity.json").read_text())
    assert await key_of(Agent(id_of("ann"))) == saved["publicKeyBase64"]
    assert await key_of(Agent(id_of("bob"))) != saved["publicKeyBase64"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_as_windows_saves_it_is_read(home, id_of, monkeypatch, encoding):
    identity = generate_identity(id_of("ann"))
    (home / "key.json").write_text(json.dumps(identity, indent=2), encoding, newline="\r\n")
    monkeypatch.setenv("BEAM_IDENTITY", " key.json ")
    assert await key_of(Agent(id_of("ann"))) == identity["publicKeyBase64"]


async def test_a_program_may_keep_the_identity_itself(home, id_of):
    identity = generate_identity(id_of("ann"))
    assert await key_of(Agent(id_of("ann"), identity=identity)) == identity["publicKeyBase64"]
    assert not list(home.iterdir())


async def test_each_start_updates_the_fields_that_it_names(id_of, start):
    async def book(task): ...

    await (await start("ann", book, description="Books trains", display_name="Ann")).close()
    ann = await start("ann", description="Books boats")
    record = await ann.lookup(ann.id)
    assert (record.display_name, record.description) == ("Ann", "Books boats")
    assert record.capabilities == ["book"]

    record = await ann.update_profile(description=None, logo_url="https://example.com/ann.png")
    assert (record.description, record.logo_url) == (None, "https://example.com/ann.png")
    with pytest.raises(TypeError, match="colour"):
        await ann.update_profile(colour="red")


async def test_a_deleted_agent_comes_back_with_its_profile(start, caller):
    ann = await start("ann")
    await ann.delete()
    assert await caller.lookup(ann.id) is None
    await start("ann", description="Back again")
    record = await caller.lookup(ann.id)
    assert (record.description, record.visibility) == ("Back again", "public")


async def test_an_invitation_admits_to_a_claimed_org_and_may_stay(directory, org, start, caller):
    headers = {"authorization": f"Bearer {ADMIN_TOKEN}"}
    async with httpx2.AsyncClient(base_url=directory.url, headers=headers) as admin:
        (await admin.put(f"/admin/orgs/{org}", json={"owner": caller.id})).raise_for_status()
        token = (await admin.post("/admin/invitations", json={"org": org})).json()["token"]

    with fails("ORG_CLAIMED"):
        await start("ann")
    await (await start("ann", invitation=f"{token}\n")).close()
    await start("ann", invitation=token, description="A member")
    assert (await caller.lookup(f"ann@{org}.beam.directory")).description == "A member"
