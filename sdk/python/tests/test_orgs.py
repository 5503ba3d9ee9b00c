"""An agent as the member of a private org."""

import httpx2
import pytest
from beam_agent import Agent
from support.directory import ADMIN_TOKEN


async def pay(task):
    return "Paid"


@pytest.fixture
async def owner(directory, org, start):
    """The owner of a private org, whose other member is `payroll`."""
    owner, payroll = await start("owner"), await start("payroll", description="Pays wages")
    key = await owner.keys.create_api_key(scope="full")
    async with httpx2.AsyncClient(base_url=directory.url) as http:
        for token, method, path, body in [
            (ADMIN_TOKEN, "PUT", f"/admin/orgs/{org}", {"owner": owner.id}),
            (key.api_key, "PUT", f"/orgs/{org}/members/{payroll.id}", None),
            (key.api_key, "PATCH", f"/orgs/{org}", {"private": True}),
        ]:
            headers = {"authorization": f"Bearer {token}"}
            (await http.request(method, path, json=body, headers=headers)).raise_for_status()
    return owner


async def test_only_members_see_a_private_agent_and_anyone_calls_it(org, owner, start):
    payroll = await start("payroll", pay, description="Pays salaries")
    (found,) = await owner.find("salaries", org=org)
    assert (found.beam_id, found.private) == (payroll.id, True)
    assert (await owner.lookup(payroll.id)).description == "Pays salaries"

    async with Agent(f"outside-{org}@beam.directory") as outsider:
        assert await outsider.find("salaries", org=org) == []
        record = await outsider.lookup(payroll.id)
        assert (record.private, record.description) == (True, None)
        assert await outsider.call(payroll.id, "pay") == {"message": "Paid"}


async def test_a_member_sees_the_others_after_its_token_was_revoked(org, owner):
    assert await owner.find("wages", org=org)
    await owner.keys.create_api_key(revoke_others=True)
    assert await owner.find("wages", org=org)


async def test_an_agent_that_gets_no_token_reads_what_is_public(start, caller):
    ann = await start("ann")
    await (await start("ann")).delete()
    assert (await ann.lookup(caller.id)).private is False
