"""An agent that registers, finds one that can `greet`, and asks it to."""

import asyncio
import os
import secrets
import sys

from beam_directory import AgentSearchQuery, BeamClient, BeamIdentity


async def main() -> None:
    # An ID belongs to its first key for good, and this key is not kept.
    identity = BeamIdentity.generate(f"caller-{secrets.token_hex(4)}")
    client = BeamClient(identity, os.environ.get("BEAM_URL", "http://127.0.0.1:3100"))
    await client.register("Python caller")

    greeters = await client.directory.search(AgentSearchQuery(capabilities=["greet"]))
    if not greeters:
        sys.exit("no agent here can greet")
    result = await client.send(greeters[0].beam_id, "greet", {"name": "Python"})
    if not result.success or result.payload is None:
        sys.exit(result.error)
    print(result.payload["greeting"])


if __name__ == "__main__":
    asyncio.run(main())
