"""How often two knowledge servers find the right section, and how soon each first answers.

Both get the same manifest, which lists every Markdown file of a project and nothing else.
questions.json names the projects, and the commit and folder that each question is about.
"""

import argparse
import json
import shlex
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from session import Session

TOP = 3
STARTS = 7


def write_manifest(name: str, docs: Path, folder: Path) -> Path:
    paths = sorted(path.relative_to(docs).as_posix() for path in docs.rglob("*.md"))
    manifest = {
        "project": {"name": name, "description": f"The docs of {name}."},
        "canonical_docs": [{"path": path} for path in paths],
    }
    target = folder / f"{name}.yaml"
    target.write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return target


def is_right(result: dict[str, str], question: dict[str, str]) -> bool:
    """The labelled section itself. One server keeps a heading's backticks, so they are dropped."""
    heading = result["title"].rpartition(" > ")[2].replace("`", "")
    return (result["path"], heading) == (question["file"], question["heading"])


def count_right(session: Session, questions: list[dict[str, str]]) -> int:
    answers = [(session.search(it["question"], TOP), it) for it in questions]
    session.close()
    return sum(any(is_right(result, it) for result in found["results"]) for found, it in answers)


def seconds_to_first_answer(command: list[str], manifest: Path, docs: Path, query: str) -> float:
    started = time.perf_counter()
    session = Session(command, manifest, docs)
    session.search(query, TOP)
    seconds = time.perf_counter() - started
    session.close()
    return seconds


def measure(commands: list[list[str]], manifest: Path, docs: Path, questions: list[Any]) -> str:
    right = [count_right(Session(command, manifest, docs), questions) for command in commands]
    query = questions[0]["question"]
    # In turns, so that a busy moment costs both alike.
    rounds = [
        [seconds_to_first_answer(command, manifest, docs, query) for command in commands]
        for _ in range(STARTS)
    ]
    ours, original = (statistics.median(times) for times in zip(*rounds, strict=True))
    return (
        f"right section in the top {TOP} of {len(questions)} questions: "
        f"ours {right[0]}, original {right[1]}; first answer, median of {STARTS}: "
        f"ours {ours * 1000:.0f} ms, original {original * 1000:.0f} ms, ratio {ours / original:.3f}"
    )


def main() -> None:
    labels = Path(__file__).with_name("questions.json").read_text(encoding="utf-8")
    projects = json.loads(labels)["projects"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", required=True, help="such as 'beam-directory knowledge'")
    parser.add_argument("--original", required=True, help="such as 'beacon'")
    for name, project in projects.items():
        where = f"{project['folder']} of {project['repository']} at {project['commit']}"
        parser.add_argument(f"--{name}", required=True, type=Path, help=where)
    options = parser.parse_args()

    commands = [shlex.split(options.ours), shlex.split(options.original)]
    with tempfile.TemporaryDirectory() as folder:
        for name, project in projects.items():
            docs = getattr(options, name)
            if missing := [it for it in project["questions"] if not (docs / it["file"]).is_file()]:
                parser.error(f"--{name} has no {missing[0]['file']}")
            manifest = write_manifest(name, docs, Path(folder))
            print(f"{name}: {measure(commands, manifest, docs, project['questions'])}")


if __name__ == "__main__":
    main()
