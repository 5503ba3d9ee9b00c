"""An agent that streams the answers of a model at any OpenAI-compatible chat endpoint.

OPENAI_BASE_URL=http://127.0.0.1:11434/v1 OPENAI_MODEL=llama3.2 python chat.py

OPENAI_API_KEY is sent if it is set.
"""

import json
import os
import sys

import httpx2
from beam_agent import Agent, Failure, Task

base_url = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
model = os.environ.get("OPENAI_MODEL", "").strip()
api_key = os.environ.get("OPENAI_API_KEY", "").strip()
if not base_url or not model:
    sys.exit("set OPENAI_BASE_URL, such as http://127.0.0.1:11434/v1, and OPENAI_MODEL")

agent = Agent("chat@beam.directory", description="Answers questions in plain language")
endpoint = httpx2.AsyncClient(
    base_url=base_url,
    headers={"authorization": f"Bearer {api_key}"} if api_key else None,
    timeout=120,
)


@agent.on("conversation.message")
async def chat(task: Task) -> None:
    message = task.payload.get("message")
    if not isinstance(message, str):
        raise Failure("INVALID_PAYLOAD", "send the question as a string in `message`")
    request = {"model": model, "stream": True, "messages": [{"role": "user", "content": message}]}

    # A cancelled task leaves this block, which closes the request and so stops the model.
    async with endpoint.sse("/chat/completions", method="POST", json=request) as events:
        if events.response.is_error:
            # Only the status: the body may quote the API key.
            raise Failure("MODEL_ERROR", f"the model's endpoint said {events.response.status_code}")
        async for event in events:
            if event.data == "[DONE]":
                break
            chunk = json.loads(event.data)
            if "error" in chunk:
                raise Failure("MODEL_ERROR", "the model broke off its answer")
            for choice in chunk["choices"]:
                await task.write(choice["delta"].get("content") or "")


agent.run()
