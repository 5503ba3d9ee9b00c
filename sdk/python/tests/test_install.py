"""The package, installed outside the checkout with nothing but what it declares."""

import shutil
import sys
import venv

import pytest
from support import PROGRAMS, REPOSITORY

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_it_installs_and_does_its_job(home, id_of, launch, source):
    async def run(*command):
        return await (await launch(*command, PYTHONPATH="")).ends()

    clone = home / "clone"
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(REPOSITORY / "sdk/python", clone / "sdk/python", ignore=ignored)
    if source == "wheel":
        await run(*PIP, "wheel", "--no-deps", "--wheel-dir", "dist", clone / "sdk/python")
        (requirement,) = home.glob("dist/beam_agent-*-py3-none-any.whl")
    else:
        settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"]
        git = ["git", "-C", clone, *(word for setting in settings for word in ("-c", setting))]
        for words in (["init"], ["add", "."], ["commit", "--message", "The SDK"]):
            await run(*git, *words)
        requirement = f"git+{clone.as_uri()}#subdirectory=sdk/python"

    venv.create("environment", symlinks=True)
    python = home / "environment/bin/python"
    await run(*PIP, "--python", python, "install", "--no-compile", requirement)
    shutil.rmtree(clone)

    text, marker = (await run(python, PROGRAMS / "installed.py", id_of("installed"))).splitlines()
    assert text == "It works"
    assert marker.startswith(str(home / "environment"))
