#!/usr/bin/env python3
"""Compile the kernels for each driver, with the compiler that `scripts/deps.py dpcpp` installs."""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[2] / ".deps/dpcpp/bin/compiler"
GPU = "-O2 -nogpulib -nogpuinc --cuda-device-only -fuse-cuid=none -fno-ident"
AMD = "--offload-arch=gfx90a,gfx942,gfx1100 -mcode-object-version=4 -Xoffload-linker -s"
SPIRV = "llvm-spirv --spirv-max-version=1.1"
# Each output's source, then the commands that it is piped through.
RECIPES = {
    "kernels.ptx": ["kernels.cl", f"clang -x cuda {GPU} --offload-arch=sm_70 -S"],
    "kernels.hsaco": ["kernels.cl", f"clang -x hip {GPU} {AMD} -c"],
    "kernels.spv": [
        "kernels.cl",
        "clang -x cl -cl-std=CL1.2 -target spir64 -D__SPIRV__ -O2 -emit-llvm -c",
        SPIRV,
    ],
    "global.spv": [
        "global.ll",
        "clang -x ir -target spir64 -emit-llvm -c",
        f"{SPIRV} --spirv-ext=+SPV_INTEL_global_variable_decorations",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE)
    folder: Path = parser.parse_args().folder
    for name, (source, *steps) in RECIPES.items():
        code = (HERE / source).read_bytes()
        for tool, *options in map(str.split, steps):
            command = [str(TOOLS / tool), *options, "-o", "-", "-"]
            code = subprocess.run(command, input=code, stdout=subprocess.PIPE, check=True).stdout
        (folder / name).write_bytes(code)


if __name__ == "__main__":
    main()
