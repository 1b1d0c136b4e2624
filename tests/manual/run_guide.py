#!/usr/bin/env python3
"""Runs the commands of a guide, and fails unless they do what the guide shows.

Usage: run_guide.py [--examples FOLDER] GUIDE.md, with bytelane on PATH.

In a ```console block, a line that starts with `$ ` is a command, a backslash at its end continues
it, and the lines up to the next command are its output. The commands run in order, each in a bash
of its own, in one temporary folder that holds a copy of the examples as `examples`. A leading
`sudo` is dropped. Other kinds of block, such as ```sh, are not run.

A command must exit 0 and print exactly the lines shown, on stdout and stderr together. Blank lines
do not count, and a line of `...` stands for any number of lines. If no output is shown, only the
exit status is checked.

A comment on the line before a block changes that. It holds markers, separated by semicolons:

    <!-- test: needs gcc valgrind; measured; exit 4 -->

    measured      The output varies, so numbers, their units, bars and spacing are not compared.
    keys "A" "B"  Even the wording varies, so only these phrases are compared. The last command
                  must print each of them, and the guide must show each of them.
    hardware      The output needs hardware or root, and is not compared. The command must only be
                  accepted: it may also exit 3 (nothing can be measured) or 4 (a check failed).
    exit N        The last command of the block must exit N.
    needs A B     Without these programs the whole guide is skipped, with exit status 77. The name
                  `perf-events` asks for a kernel that lets this user count events.
    file NAME     The block, of any kind, is saved as NAME and is not run.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SKIPPED = 77
TIMEOUT_SECONDS = 300
MARKERS = {"measured", "keys", "hardware", "exit", "needs", "file"}
BLOCK = re.compile(r"^(?:<!-- test:([^\n]*)-->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
QUANTITY = re.compile(r"[-+]?\d[\d,.]*(?:%|x\b| ?(?:[nmu]?s|[kKMGT]?i?B)\b)?")


class GuideError(Exception):
    """The guide is malformed, or a command did not do what it shows."""


@dataclass
class Block:
    line: int
    kind: str
    text: str
    markers: dict[str, list[str]] = field(default_factory=dict)


def blocks_of(guide: str) -> list[Block]:
    blocks = []
    for match in BLOCK.finditer(guide):
        block = Block(guide.count("\n", 0, match.start()) + 1, match[2], match[3])
        for marker in filter(str.strip, (match[1] or "").split(";")):
            name, *arguments = shlex.split(marker)
            if name not in MARKERS:
                raise GuideError(f"line {block.line}: there is no marker called '{name}'")
            block.markers[name] = arguments
        blocks.append(block)
    if guide.count("<!-- test:") != sum(bool(block.markers) for block in blocks):
        raise GuideError("a test comment is empty, or is not on the line before a block")
    if guide.count("```console") != sum(block.kind == "console" for block in blocks):
        raise GuideError("a console block is indented or not closed, and would not be run")
    return blocks


def why_skipped(blocks: list[Block]) -> str | None:
    for need in (need for block in blocks for need in block.markers.get("needs", [])):
        if need == "perf-events":
            probe = ["bytelane", "stat", "-x,", "-e", "task-clock", "--", "true"]
            if b"<not " in subprocess.run(probe, capture_output=True, check=False).stderr:
                return "this kernel forbids perf events"
        elif not shutil.which(need):
            return f"{need} is not installed"
    return None


def lines_of(text: str, measured: bool) -> list[str]:
    if measured:
        text = re.sub(r"[ █░]+", " ", QUANTITY.sub("#", text))
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def shows(shown: list[str], printed: list[str]) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line + "\n") for line in shown
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


def mismatch(block: Block, shown: str, printed: str, last: bool) -> str | None:
    """Says how a command's output differs from the guide's, if it does."""
    if "keys" in block.markers:
        for key in block.markers["keys"] if last else []:
            for whose, text in (("the guide", shown), ("the output", printed)):
                if key not in " ".join(text.split()):
                    return f"{whose} lacks '{key}'"
        return None
    if "hardware" in block.markers or not shown.strip():
        return None
    expected, found = (lines_of(text, "measured" in block.markers) for text in (shown, printed))
    if shows(expected, found):
        return None
    absent = [line for line in expected if line not in found and line.strip() != "..."]
    if absent:
        return f"the output lacks '{absent[0]}'"
    return "the output has more lines than the guide, or has them in another order"


def run_block(block: Block, folder: Path) -> int:
    """Runs and checks the commands of a console block, and returns how many there were."""
    before, *parts = COMMAND.split(block.text)
    if before or not parts:
        raise GuideError(f"line {block.line}: a console block must start with '$ '")
    steps = list(zip(parts[::2], parts[1::2], strict=True))
    for number, (command, shown) in enumerate(steps, 1):
        last = number == len(steps)
        statuses = {int(block.markers.get("exit", ["0"])[0]) if last else 0}
        if "hardware" in block.markers:
            statuses |= {0, 3, 4}
        print(f"$ {command}", flush=True)
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.removeprefix("sudo ")],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        problem = mismatch(block, shown, result.stdout, last)
        if result.returncode not in statuses:
            problem = f"the exit status is {result.returncode}, and not one of {sorted(statuses)}"
        if problem:
            raise GuideError(f"line {block.line}: {problem}. The command printed:\n{result.stdout}")
    return len(steps)


def run_guide(guide: Path, examples: Path) -> int:
    blocks = blocks_of(guide.read_text(encoding="utf-8"))
    if not shutil.which("bytelane"):
        raise GuideError("bytelane is not on PATH")
    if reason := why_skipped(blocks):
        print(f"Skipped: {reason}")
        return SKIPPED
    commands = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(examples, folder / "examples")
        for block in blocks:
            if "file" in block.markers:
                (folder / block.markers["file"][0]).write_text(block.text, encoding="utf-8")
            elif block.kind == "console":
                commands += run_block(block, folder)
    if not commands:
        raise GuideError("there are no commands to run")
    print(f"All {commands} commands did what the guide shows.")
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("guide", type=Path)
    parser.add_argument("--examples", type=Path, default=Path(__file__).parent / "../../examples")
    options = parser.parse_args()
    try:
        sys.exit(run_guide(options.guide, options.examples))
    except (GuideError, subprocess.TimeoutExpired) as error:
        sys.exit(f"{options.guide}: {error}")


if __name__ == "__main__":
    main()
