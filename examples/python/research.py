from beam_agent import Agent, Task
from stand_in import model

agent = Agent("research@harbor.beam.directory", description="Researches markets and competitors")


@agent.on("research")
async def research(task: Task) -> dict:
    await task.note("reading sources")
    async for token in model(task.payload["question"]):
        await task.write(token)
    return {"sources": 3}  # the text written is added as `message`


agent.run()
