"""A program that runs beside a test."""

import asyncio
from asyncio.subprocess import PIPE, STDOUT


class Program:
    def __init__(self, process):
        self.process = process
        self.output = ""

    @classmethod
    async def start(cls, command, env):
        words = map(str, command)
        return cls(
            await asyncio.create_subprocess_exec(*words, env=env, stdout=PIPE, stderr=STDOUT)
        )

    async def prints(self, phrase):
        while phrase not in self.output:
            line = await self.process.stdout.readline()
            assert line, f"it ended without printing {phrase!r}:\n{self.output}"
            self.output += line.decode()

    async def ends(self, status=0):
        """Returns all that it has printed."""
        self.output += (await self.process.communicate())[0].decode()
        assert self.process.returncode == status, self.output
        return self.output

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
        await self.process.communicate()
