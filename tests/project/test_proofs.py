"""`init` keeps only the claims that catch a planted fault, and `doctor` says which of a policy's don't."""

import shutil

import pytest
import yaml
from helpers.stacks import package, staged, use
from helpers.support import POLICY, manifest

from witness.core.claims import Policy, Suite
from witness.git.trees import Tree
from witness.manifest.governing import policy_in
from witness.project import drift
from witness.project.draft import Draft, policy_text
from witness.project.survey import survey
from witness.project.trials import faults
from witness.project.trials.bench import Bench
from witness.project.trials.checks import try_checks, try_faults_in_suites
from witness.project.trials.proofs import examine_claims
from witness.project.trials.suites import try_suites
from witness.runners.starter import Check, Kind

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
ONE_RESULT = 'echo \'<testsuite><testcase classname="ATest" name="a"/></testsuite>\' > junit.xml'


def tried(tree, *trials, draft=None):
    draft = draft or survey(tree)
    bench = Bench(tree, None, draft.policy(), seconds=60)
    said = [outcome.text for trial in trials for outcome in trial(draft, bench)]
    return draft, "\n".join(said)


def test_a_linter_that_fails_today_is_kept_and_one_that_reads_no_code_is_not(empty, inside):
    settings = "[tool.ruff]\n[tool.ruff.format]\nexclude = ['*.py']\n"
    tree = staged(empty, {"pyproject.toml": settings, "shop.py": "import json\n"})
    draft, said = tried(tree, try_checks)
    assert [(claim.id, claim.only_new) for claim in draft.policy().claims] == [("ruff", True)]
    assert "only new findings count" in said and "does not catch a badly formatted line" in said
    assert "#   run: ruff format --check ." in policy_text(draft)


def test_a_check_that_only_runs_out_of_time_is_kept(empty, inside):
    draft = Draft(checks=[Check("build", "It builds", "sleep 30", Kind.BUILD)])
    [outcome] = try_checks(draft, Bench(staged(empty, {"main.js": ""}), None, draft.policy(), seconds=0.2))
    assert "kept unproved" in outcome.text and not outcome.is_fine
    assert [claim.id for claim in draft.policy().claims] == ["build"]
    assert "# Its trial ran out of time" in policy_text(draft)


def test_doctor_gives_the_line_that_lets_a_claim_fail(empty, inside):
    claim = {"id": "lint", "says": "It is tidy", "run": "ruff check --exit-zero ."}
    tree = staged(empty, {POLICY: manifest(claim), "ruff.toml": "", "shop.py": ""})
    [outcome] = examine_claims(Bench(tree, None, policy_in(tree), seconds=60))
    assert "`lint` does not catch" in outcome.text and not outcome.is_fine
    assert f"{POLICY}:" in outcome.remedy and "`run: ruff check --no-fix" in outcome.remedy


def test_a_suite_that_reports_the_same_whatever_is_broken_is_left_out(empty, inside):
    tree = staged(empty, {"src/A.java": "", "src/test/ATest.java": ""})
    draft, said = tried(tree, try_suites, try_faults_in_suites, draft=Draft([Suite("junit", ONE_RESULT)]))
    assert "passes even with its tests broken" in said and not draft.policy().claims


def test_the_claim_on_a_suite_of_empty_stubs_waits_for_a_test(empty, inside):
    draft, _ = tried(staged(empty, {"tests/test_a.py": "# Write your tests here.\n"}), try_suites)
    assert draft.suites and [claim.when for claim in draft.policy().claims] == ["tests"]


def test_tests_that_run_none_of_the_code_are_kept_with_a_warning(empty, inside):
    tree = staged(empty, {"shop.py": "", "tests/test_a.py": "def test_a():\n    pass\n"})
    draft, said = tried(tree, try_suites, try_faults_in_suites)
    assert "passes with all the code broken" in said
    assert [claim.id for claim in draft.policy().claims] == ["suite"]


def test_the_faults_for_a_crawl_empty_the_templates_and_then_spare_them(empty):
    pages = ["index.html", "shop/templates/cart.html"]
    tree = staged(empty, {**dict.fromkeys(pages, "<p>"), "main.js": ""})
    broken = [Tree(tree.repo, one).differences(tree) for one in faults.planted(tree, Kind.PAGES, ".", "")]
    assert broken == [pages, ["main.js"]]


def test_the_fault_for_a_build_spares_the_page_that_leads_to_the_scripts(empty):
    tree = staged(
        empty, {"index.html": '<script src="main.js"></script>', "main.js": "", "vite.config.js": ""}
    )
    [broken] = faults.planted(tree, Kind.BUILD, ".", "vite build")
    assert Tree(tree.repo, broken).differences(tree) == ["main.js"]


@needs_npm
def test_a_lock_file_that_comes_later_is_checked_and_no_package_is_touched(empty):
    empty.commit({"package.json": package(), ".gitignore": "node_modules\n"})
    empty.write({"node_modules/kept/index.js": "mine"})
    assert empty.witness("init").returncode == 0
    policy = {**yaml.safe_load(empty.read(POLICY)), "sandbox": "directory"}
    lock = '{"lockfileVersion": 3, "packages": {"": {}}}'
    empty.commit({POLICY: yaml.safe_dump(policy), "package-lock.json": lock})
    report = empty.stage({"package.json": package(dependencies={"ms": "2"})}).check()
    assert report.verdict("npm-lock") == "refuted"
    assert empty.read("node_modules/kept/index.js") == "mine"


@pytest.mark.parametrize(
    ("address", "script", "migrate", "found"),
    [
        ("postgresql://localhost/shop", "", None, []),
        ("postgresql://localhost/shop", "", "alembic upgrade head", ["alembic check"]),
        ("sqlite:///shop.db", "", None, ["alembic upgrade head && alembic check"]),
        ("sqlite:///shop.db", "config.set_main_option('sqlalchemy.url', URL)", None, []),
        ("sqlite:////var/shop.db", "", None, []),
    ],
)
def test_alembic_is_run_only_on_a_database_of_the_snapshots_own(empty, address, script, migrate, found):
    tree = staged(empty, {"alembic.ini": f"sqlalchemy.url = {address}\n", "alembic/env.py": script})
    checks = list(drift.migration_checks(tree, Policy(migrate=migrate)))
    assert [check.command for check in checks] == found and all(check.only_new for check in checks)


@pytest.mark.parametrize(
    ("name", "settings", "program"),
    [
        (".flake8", "[flake8]\nextend-exclude =\n    docs,  # Old\n    *_pb2.py\nselect = E\n", "flake8"),
        ("pyproject.toml", '[tool.flake8]\nextend-exclude = ["docs", "*_pb2.py"]\n', "flake8p"),
    ],
)
def test_flake8_reads_no_installed_package_and_keeps_the_projects_exclusions(empty, name, settings, program):
    empty.write({".gitignore": "env\n", "env/pyvenv.cfg": "", "env/bin/python": ""})
    [check] = survey(staged(empty, {name: settings, "shop.py": ""})).checks
    assert check.command == f"{program} --extend-exclude '*_pb2.py,.venv,docs,env,node_modules,venv'"


def test_a_go_modules_first_dependency_needs_its_go_sum(empty):
    use(empty, "go")
    module = "module shop\n\ngo 1.18\n"
    [check] = drift.lock_checks(staged(empty, {"go.mod": module, "shop.go": "package shop\n"}))
    assert empty.run("sh", "-c", check.command).returncode == 0
    required = module + "require example.invalid/tax v1.0.0\n"
    empty.write({"go.mod": required, "shop.go": 'package shop\nimport _ "example.invalid/tax"\n'})
    assert "missing go.sum entry" in empty.run("sh", "-c", check.command).stderr
