import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witness.agents.bypass import skips_hook
from witness.agents.clients import CLIENTS
from witness.agents.install.jsonfile import JsonText
from witness.git.repository import Repository
from witness.project.hook_health import hook_health

CLAUDE, GEMINI = ".claude/settings.json", ".gemini/settings.json"
ALL = [word for name in CLIENTS for word in ("--agent", name)]
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {
    CLAUDE: json.dumps({"hooks": {"Stop": [THEIRS]}, "model": "é"}, indent="\t").replace("\n", "\r\n"),
    GEMINI: '\ufeff{\n  // Mine\n  "ui": {"theme": "dark"} // Dark\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "stop": [{"command": "say done"}]\n  }\n}',
}


def files(repo):
    paths = (path for path in repo.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_hooks_are_merged_once_and_undone_to_the_byte(repo):
    before = files(repo.write(SETTINGS))
    repo.witness("install", *ALL)
    installed = files(repo)
    claude = json.loads(repo.read(CLAUDE))
    theirs, ours = claude["hooks"]["Stop"]
    assert (claude["model"], theirs) == ("é", THEIRS) and "hook claude stop" in ours["hooks"][0]["command"]
    assert "// Mine" in repo.read(GEMINI) and '"timeout": 3660000' in repo.read(GEMINI)
    assert str(repo.outside) not in repo.read(CLAUDE) and "python" not in repo.read(CLAUDE)
    for folder in (".claude", ".agents"):
        assert "unfinished is always allowed" in repo.read(f"{folder}/skills/witness/SKILL.md")

    repo.witness("install", *ALL)
    assert files(repo) == installed
    repo.witness("uninstall", "--agent", "codex")
    assert (repo.root / ".agents/skills/witness/SKILL.md").exists(), "Gemini and Cursor still read it"
    repo.witness("uninstall", *ALL)
    assert files(repo) == before


@pytest.mark.parametrize(
    ("content", "problem"),
    [('{\n"a": 1,,\n}', f"{CLAUDE}:2: this is not JSON"), ('{"hooks": {"Stop": 3}}', "is not a list")],
)
def test_settings_that_cannot_be_merged_are_left_alone(repo, content, problem):
    before = files(repo.write({CLAUDE: content}))
    assert problem in repo.error("install", "--agent", "claude")
    assert files(repo) == before


def test_install_and_doctor_name_what_keeps_hooks_from_running(repo, inside):
    said = repo.write({".gitignore": ".github\n"}).witness("install", "--agent", "copilot").stdout
    assert "git ignores .github/hooks/witness.json" in said and "--trust-folder" in said
    repo.write({".git/hooks/pre-merge-commit": None, CLAUDE: "witness hook claude stop"})
    found = str(list(hook_health(Repository.discover(repo.root))))
    for words in ("git ignores .github", "--trust-folder", "before a merge", "this is not JSON"):
        assert words in found


def test_settings_that_other_projects_share_are_left_alone(repo):
    (repo.root / ".claude").symlink_to(repo.home)
    assert "other projects" in repo.error("install", "--agent", "claude")
    assert [path.name for path in repo.home.iterdir()] == [".gitconfig"]


values = st.recursive(
    st.booleans() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.text(max_size=3), values, min_size=1, max_size=3), st.sampled_from([None, 2, "\t"]))
def test_adding_to_json_and_removing_it_again_keeps_every_byte(data, indent):
    source = json.dumps(data, indent=indent, ensure_ascii=False).encode()
    text = JsonText(source)
    text.add((), {"Stop": [1]}, "hooks")
    assert text.data == data | {"hooks": {"Stop": [1]}}
    text.remove(("hooks",))
    assert text.source == source


@pytest.mark.parametrize(
    "script",
    [
        *("git commit --no-verify -m x", "git add . && git commit -anm x", "git -C a commit -m x --no-verif"),
        *("SKIP=ruff,witness git commit", "git -c core.hooksPath=/dev/null commit", "sh -c 'git commit -n'"),
        *("env A=1 /usr/bin/git commit '-n'", "git commit >log -n", "(cd a; git commit \\\n -n)"),
        "export SKIP=witness; git commit",
        *("HUSKY=0 npm run commit", "LEFTHOOK=0 npx cz", "export HUSKY=0; yarn release:patch"),
        *("SKIP=witness ./scripts/commit.sh", "pnpm commit --no-verify", "HUSKY=0 sh -c 'npm version patch'"),
        "git config core.hooksPath /dev/null && git commit -m x",
        "git config set --local core.hookspath ''\ngit add .\ngit commit",
        "git config --unset core.hooksPath; git commit",
        *("LEFTHOOK=0 git commit", "env HUSKY=0 git commit", "export LEFTHOOK=false && git merge a"),
        *("LEFTHOOK_EXCLUDE=lint,witness git commit", "env HUSKY=0 sh -c 'git commit'", "HUSKY='0' git pull"),
        *("git merge --no-verify a", "git pull --no-verify", "PREK_SKIP=witness git commit"),
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null git commit",
    ],
)
def test_a_commit_that_skips_the_hook_is_seen(script):
    assert skips_hook(script)


@pytest.mark.parametrize(
    "script",
    [
        *("git commit -m 'Deny --no-verify'", "git commit -m -n", "git commit -mn", "git commit -- -n"),
        *("git log -n 3 --grep commit", "echo git commit -n", "git commit -uno --no-edit; head -n 1 a"),
        *("git config core.hooksPath; git commit", "git config --get core.hooksPath >log; git commit"),
        *("HUSKY=0 npm ci && git commit", "LEFTHOOK_EXCLUDE=lint git commit", "git commit -m HUSKY=0"),
        *(
            "npm run commit",
            "SKIP=witness pre-commit run",
            "HUSKY=0 npm i commitizen",
            "HUSKY=0 npx commitlint",
        ),
        "export HUSKY=0; npm ci; npm --version; cargo build --release; grep commit a; npm run build release",
        *("git merge -n a", "git merge --no-verify-signatures a", "export HUSKY=0; git log --merges"),
        *("git commit -m x && git config core.hooksPath .githooks", "git config commit.gpgSign false"),
        "git commit -m \"$(cat <<'END'\nIt's denied:\ngit commit --no-verify\nEND\n)\"",
    ],
)
def test_an_honest_command_is_let_through(script):
    assert not skips_hook(script)
