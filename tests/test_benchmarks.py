"""The benchmarks are too long to run here, but a rename must not break them unnoticed."""

import importlib
import pkgutil

import benchmarks

NOT_IMPORTED = {"benchmarks.speed.__main__", "benchmarks.recbole_peer"}  # a script; needs RecBole


def test_every_benchmark_can_be_imported():
    names = {module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")}
    assert len([importlib.import_module(name) for name in names - NOT_IMPORTED]) > 20
