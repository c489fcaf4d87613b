#!/usr/bin/env python3
"""Compile the kernels to kernels.ptx, with the NVRTC that `scripts/deps.py nvrtc` installs."""

from __future__ import annotations

import argparse
import ctypes
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = HERE.parents[1] / ".deps/nvrtc/nvidia/cuda_nvrtc/lib"
PARTS = ["prelude.h", "fill.h", "copy.h"]
# The kernels use nothing newer than the first ISA that has sm_70, so any driver for it loads them.
ISA = "6.0"


def fetch_text(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, getter: str) -> str:
    size = ctypes.c_size_t()
    nvrtc[f"{getter}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[getter](program, text)
    return text.value.decode()


def compile_to_ptx(source: bytes) -> str:
    ctypes.CDLL(str(LIBRARIES / "libnvrtc-builtins.so.11.8"))
    nvrtc = ctypes.CDLL(str(LIBRARIES / "libnvrtc.so.11.2"))
    program = ctypes.c_void_p()
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None):
        sys.exit("NVRTC could not take the source")
    options = (ctypes.c_char_p * 1)(b"--gpu-architecture=compute_70")
    if nvrtc.nvrtcCompileProgram(program, len(options), options):
        sys.exit(fetch_text(nvrtc, program, "nvrtcGetProgramLog"))
    ptx = fetch_text(nvrtc, program, "nvrtcGetPTX")
    return re.sub(r"^\.version \S+", f".version {ISA}", ptx, flags=re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--print", action="store_true", help="print the PTX and change no file")
    arguments = parser.parse_args()
    if not LIBRARIES.exists():
        sys.exit("NVRTC is missing: run scripts/deps.py nvrtc")
    ptx = compile_to_ptx(b"".join((HERE / part).read_bytes() for part in PARTS))
    if arguments.print:
        sys.stdout.write(ptx)
    else:
        (HERE / "kernels.ptx").write_text(ptx)


if __name__ == "__main__":
    main()
