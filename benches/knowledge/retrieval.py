"""How often two knowledge servers find the right section, and how soon each first answers.

Both get the same manifest, which lists every Markdown file of a project and nothing else.
questions.json names the projects, and the commit and folder that each question is about.
If BEAM_EMBEDDINGS_URL and BEAM_EMBEDDINGS_MODEL are set, ours is also asked with that service.
"""

import argparse
import json
import os
import shlex
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from session import Session

TOP = 3
STARTS = 7
EMBEDDING_PATIENCE_SECONDS = 900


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
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    figures = [
        f"{who} has {count} of {len(questions)} in the top {TOP}, "
        f"and first answers after {seconds * 1000:.0f} ms (median of {STARTS})"
        for who, count, seconds in zip(("ours", "the original"), right, medians, strict=False)
    ]
    return "; ".join(figures + [f"ratio {medians[0] / original:.3f}" for original in medians[1:]])


def measure_by_meaning(command: list[str], manifest: Path, docs: Path, questions: list[Any]) -> str:
    started = time.perf_counter()
    session = Session(command, manifest, docs, embeds=True)
    while "ranked_by" not in session.search("Is it embedded yet?", TOP):
        if time.perf_counter() - started > EMBEDDING_PATIENCE_SECONDS:
            raise TimeoutError("the embeddings service has not embedded the docs")
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    right = count_right(session, questions)
    return f"by meaning, ours has {right} of {len(questions)}, once embedded after {seconds:.0f} s"


def main() -> None:
    labels = Path(__file__).with_name("questions.json").read_text(encoding="utf-8")
    projects = json.loads(labels)["projects"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", required=True, help="such as 'beam-directory knowledge'")
    parser.add_argument("--original", help="such as 'beacon'")
    for name, project in projects.items():
        where = f"{project['folder']} of {project['repository']} at {project['commit']}"
        parser.add_argument(f"--{name}", required=True, type=Path, help=where)
    options = parser.parse_args()

    commands = [shlex.split(command) for command in (options.ours, options.original) if command]
    with tempfile.TemporaryDirectory() as folder:
        for name, project in projects.items():
            docs = getattr(options, name)
            if missing := [it for it in project["questions"] if not (docs / it["file"]).is_file()]:
                parser.error(f"--{name} has no {missing[0]['file']}")
            manifest = write_manifest(name, docs, Path(folder))
            print(f"{name}: {measure(commands, manifest, docs, project['questions'])}")
            if os.environ.get("BEAM_EMBEDDINGS_URL"):
                figures = measure_by_meaning(commands[0], manifest, docs, project["questions"])
                print(f"{name}: {figures}")


if __name__ == "__main__":
    main()
