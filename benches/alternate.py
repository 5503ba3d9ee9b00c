#!/usr/bin/env python3
"""Runs benchmarks in turns, and prints the median and the range of every figure.

    benches/alternate.py 'live=beam-directory --json bench round-trips' \\
        'mail=beam-directory --json bench round-trips --mail'

Each command prints lines of JSON, as `bench --json` does. A rate is also given as a ratio to the
first command's rate in the same round, since a machine's speed drifts between rounds.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict

RATE = "perSecond"

Samples = defaultdict[tuple[str, str, str], list[float]]


class CommandError(Exception):
    pass


def run(command: str) -> dict[tuple[str, str], float]:
    """Returns the command's figures, by their work and their name."""
    output = subprocess.run(command, shell=True, check=False, stdout=subprocess.PIPE, text=True)
    if output.returncode != 0:
        raise CommandError(f"`{command}` failed: {output.stdout.strip()}")
    figures: dict[tuple[str, str], float] = {}
    for line in output.stdout.splitlines():
        try:
            values = json.loads(line)
            work = values.pop("work")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise CommandError(f"`{command}` printed {line!r}: give `bench` --json") from None
        figures |= {(work, name): value for name, value in values.items()}
    return figures


def spell(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def named_command(argument: str) -> tuple[str, str]:
    name, equals, command = argument.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{argument!r} is not NAME=COMMAND")
    return name, command


def add_round(samples: Samples, commands: list[tuple[str, str]], number: int) -> None:
    """Each round starts with the next command, so that none always follows the same one."""
    start, first_name = number % len(commands), commands[0][0]
    results = {name: run(command) for name, command in commands[start:] + commands[:start]}
    for name, figures in results.items():
        for (work, figure), value in figures.items():
            samples[name, work, figure].append(value)
            first_rate = results[first_name].get((work, RATE))
            if figure == RATE and name != first_name and first_rate:
                samples[name, work, f"ratio to {first_name}"].append(value / first_rate)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=5, help="rounds (default: 5)")
    parser.add_argument("commands", nargs="+", type=named_command, metavar="NAME=COMMAND")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if len(dict(arguments.commands)) < len(arguments.commands):
        parser.error("two commands have the same name")

    samples: Samples = defaultdict(list)
    try:
        for number in range(arguments.runs):
            add_round(samples, arguments.commands, number)
    except CommandError as error:
        sys.exit(f"{error}\nThe figures are of the {number} rounds before that.")
    finally:
        for key, values in samples.items():
            median, low, high = (spell(pick(values)) for pick in (statistics.median, min, max))
            print(*key, f"{median} ({low} to {high})", sep="\t")


if __name__ == "__main__":
    main()
