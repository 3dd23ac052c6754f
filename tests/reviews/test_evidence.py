import pytest
from helpers.support import POLICY, TASK, manifest

KEEPS = {"id": "suite", "keeps": "all"}
RULES = [{"require": ["evidence"]}]
BUG = "def half(n):\n    return n // 2\n"
FIX = BUG.replace("//", "/")
EVEN = "from shop import half\n\n\ndef test_even():\n    assert half(4) == 2\n"
ODD = "\n\ndef test_odd_number():\n    assert half(3) == 1.5\n"


@pytest.fixture
def shop(empty):
    files = {"shop.py": BUG, "test_shop.py": EVEN, POLICY: manifest(KEEPS, rules=RULES)}
    return empty.commit(files).switch("-c", "work")


def test_a_test_that_fails_on_the_base_becomes_a_row_here_and_in_ci(shop):
    change = {"shop.py": FIX, "test_shop.py": EVEN + ODD}
    for report in (shop.stage(change).check(), shop.commit(change).check("--base", "main", command="ci")):
        row = report.row("test-1")
        assert report["result"] == "approved"
        assert (row["says"], row["evidence"]) == ("Odd number", "fixes: test_shop.py::test_odd_number")
        assert "only the suite" not in shop.read("WITNESS.md")


def test_a_test_that_passes_on_the_base_is_no_evidence_but_a_task_is(shop):
    report = shop.stage({"shop.py": FIX, "test_shop.py": EVEN + EVEN.replace("even", "too")}).check()
    assert report.verdict("rules") == "refuted" and "test-1" not in report.ids
    assert shop.stage({TASK: manifest({"keeps": "all"})}).check().passed


def test_a_red_test_that_the_change_makes_pass_is_evidence(shop):
    shop.switch("main").commit({"test_shop.py": EVEN + ODD}).switch("-C", "work")
    report = shop.stage({"shop.py": FIX}).check()
    assert report.passed and report.row("test-1")["evidence"] == "fixes: test_shop.py::test_odd_number"


def test_a_new_test_that_fails_is_the_only_complaint(shop):
    report = shop.stage({"test_shop.py": EVEN + ODD}).check()
    assert not report.passed and report.ids == {"suite"}


def test_only_the_commit_that_sets_witness_up_needs_nothing(empty):
    empty.commit({"shop.py": BUG})
    assert empty.stage({POLICY: manifest(rules=RULES), ".gitignore": "/WITNESS.md\n"}).check().passed
    assert not empty.stage({"shop.py": FIX}).check().passed


def test_a_project_that_had_no_test_at_init_is_guarded_by_its_first(empty):
    empty.commit({"shop.py": "def total():\n    return 1\n", "tests.py": "# Write your tests here.\n"})
    assert empty.witness("init").returncode == 0
    empty.commit({})
    assert "suite" not in empty.stage({"cart.py": "SIZE = 1\n"}).check().ids

    empty.commit({"test_shop.py": "import shop\n\ndef test_total():\n    assert shop.total() == 1\n"})
    assert empty.stage({"shop.py": "def total():\n    return 2\n"}).check().verdict("suite") == "refuted"
