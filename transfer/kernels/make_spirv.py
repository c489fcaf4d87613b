#!/usr/bin/env python3
"""Compile the kernels to kernels.spv, with the compiler that `scripts/deps.py dpcpp` installs."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from make_ptx import HERE, PARTS

TOOLS = HERE.parents[1] / ".deps/dpcpp/bin/compiler"


def run(tool: str, options: str, text: bytes) -> bytes:
    command = [str(TOOLS / tool), *options.split(), "-o", "-", "-"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=HERE / "kernels.spv")
    output: Path = parser.parse_args().output
    if not TOOLS.exists():
        sys.exit("the compiler is missing: run scripts/deps.py dpcpp")
    source = b"".join((HERE / part).read_bytes() for part in PARTS)
    bitcode = run("clang", "-x cl -cl-std=CL1.2 -target spir64 -O2 -emit-llvm -c", source)
    output.write_bytes(run("llvm-spirv", "--spirv-max-version=1.1", bitcode))


if __name__ == "__main__":
    main()
