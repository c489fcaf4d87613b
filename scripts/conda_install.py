"""Install conda-forge's packages into a prefix. deps.py runs this where py-rattler is installed."""

from __future__ import annotations

import argparse
import asyncio
import os
from pathlib import Path

import rattler  # type: ignore[import-not-found]


async def install(packages: list[str], prefix: Path, cache: Path, dependencies: bool) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    names = [package.split("=")[0] for package in packages]
    wanted = [record for record in records if dependencies or record.name.normalized in names]
    await rattler.install(wanted, prefix, cache_dir=cache / "packages", show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--no-deps", action="store_true")
    parser.add_argument("packages", nargs="+", metavar="NAME=VERSION")
    given = parser.parse_args()
    asyncio.run(install(given.packages, given.prefix, given.cache, not given.no_deps))
    # py-rattler's threads sometimes crash an interpreter that shuts down in the usual way.
    os._exit(0)


if __name__ == "__main__":
    main()
