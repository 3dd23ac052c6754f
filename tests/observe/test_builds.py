"""`build` and `cache`: what is there for a probe, and that one tree never gets another's output."""

import pytest
from helpers.probing import UNSEALED, printed, shell_in
from helpers.support import POLICY, TASK, manifest, needs_bubblewrap

from witness.core.claims import Policy
from witness.core.probes import RunScript
from witness.git.changes import find_change
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.observe.executor import Executor

pytestmark = pytest.mark.usefixtures("inside")

# As the make of macOS does, it counts whole seconds. And as any make does, it ignores a deleted source.
BUILD = """#!/usr/bin/env python3
import pathlib, sys
pathlib.Path("out").mkdir(exist_ok=True)
for source in sorted(pathlib.Path("src").iterdir()):
    output = pathlib.Path("out", source.name)
    if not output.exists() or int(source.stat().st_mtime) > int(output.stat().st_mtime):
        output.write_text(source.read_text())
        print(source.name, file=open(sys.argv[1], "a"))
"""
TAG = "mkdir -p out && touch out/CACHEDIR.TAG"


@pytest.fixture
def project(empty):
    empty.log = empty.outside / "compiled"
    empty.log.touch()
    empty.build = f"./build '{empty.log}'"
    return empty.commit({"build": BUILD, "src/a": "1", "src/b": "x", ".gitignore": "out\n"})


@pytest.mark.parametrize("profile", UNSEALED)
def test_a_build_runs_once_for_a_tree_and_each_probe_gets_it_whole(project, profile):
    build = f"{project.build}; echo made > src/b; ln -s a out/link; rm .gitignore"
    shell = shell_in(project.stage({"src/a": "2"}), profile, build=build)
    assert printed(shell("cat out/a; echo spoilt > out/a")) == "2"
    assert printed(shell("cat out/a", base=True)) == "1"
    assert printed(shell("test ! -e .gitignore && cat out/link src/b")) == "2made"
    assert printed(shell_in(project, profile, build=build)("cat out/a")) == "2"
    assert project.log.read_text().split() == ["a", "b", "a", "b"]


@pytest.mark.parametrize("managed", [False, True])
@pytest.mark.parametrize("in_policy", [False, True])
def test_a_cache_is_incremental_and_tells_versions_of_one_size_apart(project, managed, in_policy):
    build = f"{TAG}; {project.build}" if managed else project.build
    policy = {"cache": ("out",), "build": build if in_policy else None}
    command = "cat out/a" if in_policy else f"{build}; cat out/a"
    assert printed(shell_in(project, **policy)(command)) == "1"
    for version in "231":
        assert printed(shell_in(project.stage({"src/a": version}), **policy)(command)) == version
    # The last version is the first tree again, whose saved build serves unless a tool manages the cache.
    last = [] if in_policy and not managed else ["a"]
    assert project.log.read_text().split() == ["a", "b", "a", "a", *last]


def test_the_output_of_a_deleted_source_is_not_carried_over(project):
    shell = shell_in(project.stage({"src/c": "new"}), cache=("out",))
    assert printed(shell(f"{project.build}; ls out")).split() == ["a", "b", "c"]
    assert printed(shell(f"{project.build}; ls out", base=True)).split() == ["a", "b"]
    assert printed(shell("ls out")).split() == ["a", "b", "c"]


def test_a_killed_command_leaves_no_cache(project):
    shell = shell_in(project, cache=("out",))
    assert shell("mkdir out; echo half > out/a; kill -9 $$").exit == 137
    assert printed(shell(f"{project.build}; cat out/a")) == "1"


def test_tmpdir_keeps_its_path_and_only_known_caches(project):
    first = printed(shell_in(project)("cd $TMPDIR; mkdir jest_0; touch jest_0/kept other; pwd"))
    assert printed(shell_in(project)("cd $TMPDIR; pwd; ls . jest_0")).split() == [
        *(first, ".:", "jest_0", "jest_0:", "kept")
    ]


@needs_bubblewrap
def test_a_models_probe_sees_the_build_and_cannot_spoil_it(project):
    policy = {"build": f"{TAG}; {project.build}", "cache": ("out",)}
    repo = Repository.discover(project.root)
    change = find_change(repo, "staged")
    observer = Executor(Tree(repo, change.tree), change.base, Policy(**policy), "auto")
    script = "print(open('out/a').read()); open('out/a', 'w').write('spoilt')"
    probe = RunScript(change.tree, "python", script, "build", 60)
    assert printed(observer.observe(probe).output) == "1"
    assert printed(shell_in(project, **policy)("cat out/a")) == "1"


def test_fresh_uses_no_earlier_cache_or_build(project):
    project.commit({POLICY: manifest({"run": "cat out/a"}, build=project.build, cache=["out"])})
    assert project.stage({"src/a": "2"}).check().passed
    project.log.write_text("")
    assert project.check("--fresh").passed
    assert project.log.read_text().split() == ["a", "b"]


def test_a_failed_build_blocks_and_on_the_base_is_tests_that_do_not_compile(empty):
    build = "python -c 'import runpy; runpy.run_path(\"test_it.py\")'"
    empty.commit({POLICY: manifest({"run": "true"}, build=build), "it.py": "", "test_it.py": ""})
    test = "from it import new\n\n\ndef test_new():\n    assert new == 1\n"
    row = empty.stage({"test_it.py": test}).check().row()
    assert row["verdict"] == "unverified" and "`build` failed" in row["observed"]
    assert "ImportError" in row["output"] and row["location"] == {"file": "test_it.py", "line": 1}
    task = manifest({"id": "new", "adds": "test_it.py::test_new"})
    report = empty.stage({"it.py": "new = 1\n", TASK: task}).check()
    assert report.passed and "`build` failed" in report.row("new")["base"]
