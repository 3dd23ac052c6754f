"""`witness init` on repositories of each kind."""

import sys
from pathlib import Path

import pytest
import yaml
from helpers.shop import START
from helpers.stacks import GO, JEST, NODE, VITEST, package, staged
from helpers.support import BIN, POLICY

from witness.core.paths import matches
from witness.project.draft import policy_text
from witness.project.survey import survey
from witness.runners.starter import Kind

NEW = {name: text for name, text in START.items() if name not in (POLICY, ".gitignore")}
CHECK = {"one": ("tax", 1, 2)}


def init(repo, **options):
    done = repo.witness("init", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout, yaml.safe_load(repo.read(POLICY))


def offer(repo, *names, script='touch "$0.ran"'):
    folder = repo.outside / "programs"
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    repo.env["PATH"] = f"{folder}:{repo.env['PATH']}"
    return folder


def surveyed(repo, files):
    return survey(staged(repo, files))


def commands(draft):
    return {check.id: check.command for check in draft.checks if check.kind is not Kind.LOCK}


def test_its_policy_passes_a_person_and_asks_an_agent_for_evidence(empty):
    printed, policy = init(empty.write(NEW), cwd=empty.root / "tests")
    assert policy["tests"] == {"runner": "pytest", "command": "python -m pytest"}
    assert "- id: witness" in printed and "witness install" in printed
    empty.git("add", "--all")
    assert empty.check().verdict("suite") == "confirmed"
    assert "WITNESS.md" not in empty.git("status", "--porcelain")
    empty.git("commit", "-m", "Start")
    assert empty.stage({"README.md": "A better shop.\n"}).check(CLAUDECODE="1")["result"] == "exempt"
    assert empty.stage({"notes.py": ""}).check(CLAUDECODE="1").verdict("rules") == "refuted"


def test_it_never_overwrites_and_keeps_the_line_endings(empty):
    empty.write({".witness/policy.yml": "version: 1\n", ".gitignore": b"dist\r\nbuild"})
    for _ in range(2):
        assert "Kept .witness/policy.yml" in empty.witness("init").stdout
    assert [path.name for path in (empty.root / ".witness").iterdir()] == ["policy.yml"]
    assert (empty.root / ".gitignore").read_bytes() == b"dist\r\nbuild\r\n/WITNESS.md\r\n"


def test_it_says_what_is_in_the_way(empty):
    assert ".witness is not a folder" in empty.write({".witness": "mine"}).error("init")
    printed, _ = init(empty.write({".witness": None, ".gitignore": ".*\n"}))
    assert "git ignores .witness/policy.yaml" in printed


def test_without_tests_it_says_so_and_the_policy_still_loads(empty):
    printed, policy = init(empty.write({"notes.txt": "Nothing yet\n"}))
    assert "the policy has no claims" in printed
    assert [claim["when"] for claim in policy["claims"]] == ["tests"]
    empty.git("add", "--all")
    assert not empty.check().passed


def test_agent_clis_are_offered_and_never_run(empty):
    folder = offer(empty, "claude", "codex", "gemini")
    printed, policy = init(empty.write(NEW))
    assert "claude, codex, gemini" in printed and "witness" not in policy
    assert not list(folder.glob("*.ran"))
    accepted = empty.read(POLICY).replace("# witness:", "witness:").replace("# refuter:", "refuter:")
    assert len(yaml.safe_load(accepted)["refuter"]) == 3
    assert empty.stage({POLICY: accepted}).witness("task", "list").returncode == 0


@pytest.mark.parametrize("ignored", ["env\n", ""])
def test_the_projects_own_venv_runs_the_tests(empty, ignored):
    assert empty.run(sys.executable, "-m", "venv", "--without-pip", "env").returncode == 0
    [site] = empty.root.glob("env/lib/*/site-packages")
    (site / "pytest.pth").write_text(str(Path(pytest.__file__).parent.parent))
    (site / "only_here.py").touch()
    test = "import only_here\n\n\ndef test_it():\n    assert only_here\n"
    (empty.root / "env/.gitignore").unlink(missing_ok=True)  # Python 3.13 writes one.
    empty.write({"test_it.py": test, ".gitignore": ignored})
    assert ("git does not ignore env" in empty.witness("doctor").stdout) == (not ignored)
    printed, _ = init(empty)
    assert "environment: env" in printed
    empty.git("add", "--all")
    assert empty.check().verdict("suite") == "confirmed"


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_a_lock_file_names_the_tool_that_runs_everything(empty, monkeypatch, tool):
    monkeypatch.setenv("PATH", str(offer(empty, tool)), prepend=":")
    found = surveyed(empty, {**NEW, f"{tool}.lock": "", "pyproject.toml": "[tool.mypy]\nfiles = ['.']\n"})
    assert found.suites[0].command == f"{tool} run python -m pytest"
    assert commands(found) == {"mypy": f"{tool} run mypy"}


def test_a_src_layout_without_an_environment_gets_its_path(empty):
    _, policy = init(empty.write({"src/shop/__init__.py": "", "tests/test_shop.py": ""}))
    assert policy["env"] == {"PYTHONPATH": "src"}


def scripts(**texts):
    return {**NODE.tests("tax", **CHECK), "package.json": package(scripts=texts)}


@pytest.mark.parametrize(
    "files, suites",
    [
        ({**NODE.tests("tax", **CHECK)}, [("node", "node --test", ".")]),
        ({**VITEST.extra, **VITEST.tests("tax", **CHECK)}, [("vitest", "vitest run", ".")]),
        ({**JEST.extra, **JEST.tests("tax", **CHECK)}, [("jest", "jest", ".")]),
        ({**GO.extra, **GO.tests("tax", **CHECK)}, [("go", "go test ./...", ".")]),
        ({**scripts(test="jest"), "yarn.lock": ""}, [("jest", "yarn test", ".")]),
        (scripts(test="eslint . && npm run unit", unit="mocha"), [("mocha", "npm run unit", ".")]),
        (scripts(test="tsc && node --test"), [("node", "npm test", ".")]),
        (scripts(pretest="tsc", test="xo && node --test"), [("node", "npm test", ".")]),
        (scripts(test="xo && c8 node --test"), [("node", "c8 node --test", ".")]),
        (
            scripts(test="npm run unit && npm run types", unit="vitest", types="tsc --noEmit"),
            [("vitest", "npm run unit", ".")],
        ),
        (
            {"api/setup.py": "", "api/test_a.py": "", "job/setup.py": "", "job/tests/test_b.py": ""},
            [("pytest", "python -m pytest", "api"), ("pytest", "python -m pytest", "job")],
        ),
        (
            {"pyproject.toml": "[tool.uv.workspace]", "api/pyproject.toml": "", "api/tests/test_a.py": ""},
            [("pytest", "python -m pytest", "api")],
        ),
        (
            {"pytest.ini": "", "api/pyproject.toml": "", "api/tests/test_a.py": ""},
            [("pytest", "python -m pytest", ".")],
        ),
        (
            {
                "package.json": package(scripts={"test": "pnpm -r test"}),
                "pnpm-workspace.yaml": "",
                "a/package.json": package(scripts={"test": "vitest"}),
                "a/a.test.ts": "",
                "b/package.json": package(scripts={"test": "jest"}),
                "b/b.test.js": "",
            },
            [("vitest", "pnpm test", "a"), ("jest", "pnpm test", "b")],
        ),
        (
            {"pom.xml": "", "core/pom.xml": "", "core/src/test/java/ATest.java": ""},
            [("junit", "mvn -B test -Dmaven.test.failure.ignore", ".")],
        ),
        (
            {"core/Cargo.toml": "", "core/member/Cargo.toml": ""},
            [("cargo", "cargo test --workspace", "core")],
        ),
        (
            {"Gemfile": "", "Gemfile.lock": "", "spec/a_spec.rb": ""},
            [("junit", "bundle exec rspec", ".")],
        ),
        (
            {"composer.json": "{}", "vendor/bin/phpunit": "", "tests/TaxTest.php": ""},
            [("junit", "vendor/bin/phpunit --log-junit junit.xml tests", ".")],
        ),
        (
            {"package.json": package(scripts={"test": "bun test"}), "a.test.ts": ""},
            [("junit", "bun test --reporter=junit --reporter-outfile=junit.xml", ".")],
        ),
        ({"examples/a/go.mod": "", "examples/a/a_test.go": "", "vendor/b/test_b.py": ""}, []),
    ],
)
def test_suites_are_found(empty, monkeypatch, files, suites):
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    assert [(suite.runner, suite.command, suite.dir) for suite in surveyed(empty, files).suites] == suites


def test_a_runner_that_is_only_a_dependency_does_not_displace_the_test_script(empty):
    manifest = package(scripts={"test": "ava"}, devDependencies={"jest": "*"})
    found = surveyed(empty, {"package.json": manifest, "a.test.js": "test('a', () => {});\n"})
    assert not found.suites and commands(found) == {"npm-test": "npm test"}


def test_a_script_for_unit_tests_keeps_the_runner_off_the_browser_tests(empty):
    scripts = {"test": "playwright test", "test:unit": "vitest --dir src"}
    files = {"package.json": package(scripts=scripts), "src/a.test.ts": "import 'vitest';"}
    assert [suite.command for suite in surveyed(empty, files).suites] == ["npm run test:unit"]


def test_each_suite_brings_its_linters_and_other_tests_are_run_for_their_exit_code(empty):
    files = {
        "old/package.json": package(scripts={"test": "ava"}),
        "old/test/a.js": "",
        "the web/package.json": package(scripts={"test": "vitest", "lint": "eslint"}),
        "the web/tsconfig.json": "{}",
        "the web/a.test.ts": "",
    }
    assert commands(surveyed(empty, files)) == {
        "the-web-lint": "cd 'the web' && npm run lint",
        "the-web-typecheck": "cd 'the web' && npx --no -- tsc --noEmit",
        "old-npm-test": "cd old && npm test",
    }


@pytest.mark.parametrize(
    ("scripts", "command"),
    [
        ({"lint": "eslint --fix src"}, "npx --no -- eslint ."),
        ({"lint": "eslint . && npm run tidy", "tidy": "prettier --write ."}, "npx --no -- eslint ."),
        ({"lint": "eslint src", "lint:fix": "eslint src --fix"}, "npm run lint"),
    ],
)
def test_a_script_that_fixes_what_it_finds_is_no_check(empty, scripts, command):
    files = {"package.json": package(scripts=scripts), "eslint.config.js": ""}
    assert commands(surveyed(empty, files)) == {"lint": command}


@pytest.mark.parametrize(
    ("scripts", "found"),
    [
        (
            {"lint": "biome check && npm run types", "types": "tsc -p app"},
            {
                "lint": "npx --no -- biome check --max-diagnostics=none 2>&1",
                "typecheck": "npx --no -- tsc -p app",
            },
        ),
        ({"build": "tsc -b && vite build"}, {"build": "npm run build"}),
        ({"build": "prisma migrate deploy && next build"}, {"build": "npx --no -- next build"}),
        ({"prebuild": "npm ci", "build": "node build.js"}, {}),
    ],
)
def test_each_tool_of_a_script_is_a_check_unless_it_reaches_past_the_snapshot(empty, scripts, found):
    assert commands(surveyed(empty, {"package.json": package(scripts=scripts)})) == found


def test_a_chain_that_cannot_be_split_must_pass_whole(empty):
    found = surveyed(empty, {"package.json": package(scripts={"lint": "./style.sh && eslint ."})})
    assert (found.checks[0].command, found.checks[0].only_new) == ("npm run lint", False)


def test_an_inner_project_is_checked_in_its_own_environment(empty):
    empty.write({".gitignore": ".venv\n", "api/.venv/pyvenv.cfg": "", "api/.venv/bin/python": ""})
    found = surveyed(empty, {"test_top.py": "", "api/pyproject.toml": "[tool.mypy]", "api/test_a.py": ""})
    assert [suite.dir for suite in found.suites] == [".", "api"]
    assert commands(found) == {"api-mypy": 'cd api && PATH="$PWD"/.venv/bin:"$PATH" mypy .'}


def test_tests_that_no_runner_reads_are_said_to_guard_less(empty):
    offer(empty, "make", script="python shop.py")
    printed, _ = init(empty.write({"Makefile": "test:\n\tpython shop.py\n", "shop.py": ""}))
    empty.git("add", "--all")
    in_terminal = [empty.witness(command).stdout for command in ("doctor", "check")]
    for text in (printed, *in_terminal, empty.check().row("make-test")["observed"]):
        assert "a deleted test would go unnoticed" in " ".join(text.split())


def workspace(**root_scripts):
    return {
        "package.json": package(workspaces=["*"], scripts=root_scripts),
        "core/package.json": package(name="core", main="dist/index.js", scripts={"build": "tsc"}),
        "app/package.json": package(dependencies={"core": "*"}, scripts={"test": "jest"}),
        "app/a.test.js": "",
    }


@pytest.mark.parametrize(
    "files, build, command",
    [
        (scripts(pretest="npm run build", test="xo && jest", build="tsc"), "npm run build", "jest"),
        (scripts(test="jest", build="tsc"), None, "npm test"),
        (scripts(test="npm run build && ./start-db && jest", build="tsc"), None, "npm test"),
        (
            {**scripts(test="jest", build="tsc"), "test/a.js": "require('../dist')"},
            "npm run build",
            "npm test",
        ),
        (workspace(), "npm run build --workspaces --if-present", "npm test"),
        (workspace(pretest="npm run build"), "npm run build", "npm test"),
        (workspace(pretest="npm run build -w core"), "npm run pretest", "npm test"),
        ({**workspace(), "core/dist/index.js": ""}, None, "npm test"),
    ],
)
def test_a_build_is_written_where_the_tests_need_one(empty, files, build, command):
    found = surveyed(empty, files)
    assert (found.policy().build, [suite.command for suite in found.suites]) == (build, [command])


def test_build_caches_are_named(empty):
    files = {"Cargo.toml": "", "mypy.ini": "", "api/pom.xml": "", "api/src/test/ATest.java": ""}
    policy = yaml.safe_load(policy_text(surveyed(empty, files)))
    assert policy["cache"] == ["target", "api/target", ".mypy_cache"]


def test_only_conventional_documents_that_no_code_reads_are_exempt(empty):
    files = {"NEWS.rst": "", "doc/use.rst": "", "docs/conf.py": "", "PROMPT.md": "", "history.py": ""}
    patterns = surveyed(empty, {**files, "shop.py": "open('CHANGELOG.md')"}).policy().exempt
    exempt = [path for path in (*files, "README.md", "CHANGELOG.md", "docs/a.md") if matches(patterns, path)]
    assert exempt == ["NEWS.rst", "doc/use.rst", "README.md", "docs/a.md"]
