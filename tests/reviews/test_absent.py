"""A check names what the developer has and the snapshot lacked."""

import re

import pytest
from helpers.probing import standing


def test_a_failure_names_the_variable_and_the_dotenv_file_that_would_set_it(repo):
    repo.write({".env": "export SHOP_KEY=secret\n", ".git/info/exclude": ".env\n"})
    standing(repo, "python -c \"import os; os.environ['SHOP_KEY']\"")
    file, variable = repo.check(SHOP_KEY="secret", OTHER="1")["warnings"]
    assert "links: [.env]" in file and variable.endswith("`pass_env: [SHOP_KEY]`")
    assert "secret" not in file + variable


@pytest.mark.parametrize(
    "value, line",
    [
        ("open('.env').read()", "links: [.env]"),
        ("os.environ.get('SHOP_REGION')", "pass_env: [SHOP_REGION]"),
        ("os.environ.get('SHOP_REGION', 'us')", "pass_env: [SHOP_REGION]"),
        ("'broken for another reason'", None),
        ("[os.environ.get('SHOP_REGION'), 'broken for another reason'][1]", None),
    ],
)
def test_a_test_that_fails_on_both_trees_for_what_the_snapshot_lacks_excuses_nothing(kept, value, line):
    source = f"import os\n\ndef region():\n    return {value}\n"
    test = "import settings\n\ndef test_region():\n    assert settings.region() == 'eu'\n"
    kept.write({".env": "eu", ".git/info/exclude": ".env\n"})
    kept.commit({"settings.py": source, "tests/test_settings.py": test})
    report = kept.stage({"settings.py": source + "\nUNUSED = 1\n"}).check(SHOP_REGION="eu")
    assert report.passed == (not line)
    assert not line or (line in report.row("suite")["next"] and report.row("suite")["not_checked"])


def test_neither_a_stack_frame_nor_a_replaced_variable_is_a_sign(repo):
    repo.write({"dist/a.js": "", ".env": "STORE=mine\n", ".git/info/exclude": "dist\n.env\n"})
    command = "echo no STORE; echo '  at resolveId (/x/rollup/dist/a.js:1:2)'; false"
    assert not standing(repo, command, env={"STORE": "private"}).check()["warnings"]


def test_the_values_of_a_borrowed_dotenv_file_are_masked(repo):
    dotenv = "A=first-secret # why\r\nexport B='second secret'\nC=third-secret\r\n"
    repo.write({".env": dotenv, ".git/info/exclude": ".env\n"})
    output = str(standing(repo, "cat .env; false", links=[".env"]).check())
    assert "A=*** # why" in output and not re.search("(first|second|third).secret", output)


def test_naming_one_link_does_not_lose_the_packages_in_silence(repo):
    repo.write({"node_modules/a": "", "assets/a": "", ".git/info/exclude": "node_modules\nassets\n"})
    [warning] = standing(repo, "true", links=["assets"]).check()["warnings"]
    assert warning.endswith("`links: [assets, node_modules]`")


def test_a_linked_work_tree_is_told_what_it_lacks(repo):
    repo.write({"node_modules/a": "", ".git/info/exclude": "node_modules\n"}).commit({"package.json": "{}"})
    standing(repo, "test -e node_modules/a")
    side = repo.outside / "side"
    repo.git("worktree", "add", "-q", str(side))
    (side / "package.json").write_text('{"dependencies": {"b": "1.0.0"}}')
    [warning] = repo.check("--worktree", cwd=side)["warnings"]
    assert warning.startswith("This work tree lacks node_modules")


def test_a_blocked_check_names_what_is_not_staged(repo):
    standing(repo, "grep fixed shop.py").stage({"other.txt": ""}).write({"shop.py": "fixed", "new.py": ""})
    assert "Not staged, so evidence did not see: shop.py, new.py." in repo.check()["warnings"]


def test_an_ignored_folder_that_the_failing_code_names_gets_a_warning(kept):
    test = "import os\n\ndef test_built():\n    found = os.path.exists('built')\n    assert found\n"
    kept.write({"built/index": "", ".git/info/exclude": "built\n"}).stage({"tests/test_built.py": test})
    assert "links: [built]" in " ".join(kept.check()["warnings"])


@pytest.mark.parametrize("value, is_checked", [("1", False), ("0", True)])
def test_a_test_that_skips_for_want_of_a_variable_guards_nothing(kept, value, is_checked):
    guard = "@pytest.mark.skipif(os.environ.get('SHOP_SLOW') != '1', reason='slow')"
    kept.commit({"tests/test_slow.py": f"import os, pytest\n\n{guard}\ndef test_slow():\n    pass\n"})
    report = kept.stage({"settings.py": "UNUSED = 1\n"}).check(SHOP_SLOW=value)
    assert report.passed == is_checked
    assert is_checked or "pass_env: [SHOP_SLOW]" in report.row("suite")["next"]
