"""A pytest plugin that keeps a seeded sample of the tests: `-p sample --sample COUNT`."""

import os
import random


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, required=True)


def pytest_collection_modifyitems(config, items):
    seed = os.environ.get("URCHIN_TEST_SEED", "1")
    ordered = sorted(items, key=lambda item: item.nodeid)
    items[:] = random.Random(seed).sample(ordered, config.getoption("sample"))
