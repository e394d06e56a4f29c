"""The tests mirror the source, and share code through `support` alone."""

import re

from tests.support.helpers import ROOT

TESTS = ROOT / "tests"


def test_no_test_imports_another_or_a_benchmark():
    imports = [
        name
        for path in TESTS.rglob("*.py")
        for name in re.findall(r"(?m)^\s*(?:from|import) ([\w.]+)", path.read_text())
    ]
    own = {name for name in imports if name.split(".")[0] in ("tests", "benchmarks")}
    assert own and [name for name in own if not name.startswith("tests.support")] == []


def test_each_folder_of_tests_mirrors_one_of_the_source():
    folders = {path.parent.relative_to(TESTS) for path in TESTS.rglob("test_*.py")}
    strays = [
        f
        for f in folders
        if f.name != "e2e" and not any((root / f).is_dir() for root in (ROOT, ROOT / "edgerec"))
    ]
    assert len(folders) > 10 and strays == []
