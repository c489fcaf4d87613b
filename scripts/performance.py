#!/usr/bin/env python3
"""Redraw the tables of the pages on speed, and docs/plots, from the runs in docs/results."""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
# The comment names a run, then the arguments that choose its rows.
TABLES = re.compile(r"(<!-- tables: (\S+) (.*) -->\n)(?s:.*?)(<!-- end -->)")


def bench(urchin: str, run: str, *arguments: str) -> str:
    command = [urchin, "bench", "--from", str(DOCS / f"results/{run}.json"), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def tables(urchin: str, block: re.Match[str]) -> str:
    lines = bench(urchin, block[2], *shlex.split(block[3])).splitlines()
    text = "\n".join(line for line in lines if not line or line.startswith("|"))
    compact = re.sub(r"-{3,}", "---", re.sub(r" +", " ", text)).strip()
    return f"{block[1]}\n{compact}\n\n{block[4]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urchin", nargs="?", default="urchin", help="the command to use")
    urchin: str = parser.parse_args().urchin
    for page in DOCS / "performance.md", DOCS / "reference/benchmark.md":
        page.write_text(TABLES.sub(lambda block: tables(urchin, block), page.read_text()))
    with tempfile.TemporaryDirectory() as folder:
        for run in "h100-curves", "h200-programs":
            bench(urchin, run, "--output", folder)
        for plot in Path(folder).glob("*.svg"):
            shutil.copy(plot, DOCS / "plots")


if __name__ == "__main__":
    main()
