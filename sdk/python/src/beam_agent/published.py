"""Receiving for the published client, `beam-directory`, which cannot do so by itself."""

from typing import TYPE_CHECKING

from ._receiving.handlers import ANY_INTENT
from ._receiving.results import Answer
from ._receiving.task import Task
from .agent import Agent
from .errors import Failure

if TYPE_CHECKING:
    from beam_directory import BeamClient


async def serve(
    client: "BeamClient",
    *,
    shared: bool = False,
    concurrency: int = 64,
    handle_signals: bool = True,
) -> None:
    """Feeds the client's `on_intent` and `on_talk` handlers until SIGTERM or Ctrl-C.

    It uses the client's identity and directory, needs no API key, and leaves the profile as it is.
    The arguments are those of `Agent` and `Agent.serve`.
    """
    from beam_directory import IntentFrame

    # The client has no public way to ask for either.
    identity, url = client._identity.export().to_dict(), client._directory_url
    agent = Agent(
        client.beam_id, url=url, identity=identity, shared=shared, concurrency=concurrency
    )

    @agent.on(ANY_INTENT)
    async def feed(task: Task) -> Answer:
        frame = IntentFrame(
            v="1",
            intent=task.intent,
            from_id=task.sender,
            to_id=client.beam_id,
            params=task.payload,
            nonce=task.nonce,
            timestamp=task.sent_at.isoformat().replace("+00:00", "Z"),
        )
        result = await client.handle_intent(frame)
        if not result.success:
            raise Failure(result.error_code or "FAILED", result.error or "no reason was given")
        return result.payload

    await agent.serve(handle_signals=handle_signals)
