"""The benchmarks have their own targets, so only this shows that a move has broken one."""

import importlib
from pathlib import Path

import bench

RUN_ON_IMPORT = ("__main__", "bare_client", "bare_parser")


def test_every_benchmark_loads():
    root = Path(bench.__file__).parent
    files = [*root.glob("*.py"), *root.glob("faults/*.py")]
    names = [".".join(x.relative_to(root.parent).with_suffix("").parts) for x in files]
    wanted = [name for name in names if not name.endswith(RUN_ON_IMPORT)]
    assert len([importlib.import_module(name) for name in wanted]) > 10
