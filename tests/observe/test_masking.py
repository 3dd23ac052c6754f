"""`pass_env` values reach no report, and masking them changes no verdict."""

import json
import re

import pytest
from helpers.shop import FIXED, FIXED_BUT_TAX_BROKEN, IMPORTS, KEEPS
from helpers.support import POLICY, TASK, manifest

from witness.core.masking import Masker
from witness.core.text import clip

LONG = "MADEUP" + "".join(f"{number:03}x" for number in range(700))
LINES = "\n".join(f'MADEUP "é" line {number}' for number in range(30))


@pytest.mark.parametrize("secret", [LONG, LINES], ids=["long", "lines"])
@pytest.mark.parametrize("written", [str, repr, json.dumps, clip, lambda text: f"{text[:12]}...{text[-12:]}"])
def test_a_secret_is_masked_however_it_is_written_or_cut(secret, written):
    masked = Masker([secret]).mask(f"key={written(secret)} sent")
    assert masked.startswith("key=") and masked.endswith(" sent")
    assert not any(secret[start : start + 6] in masked for start in range(len(secret) - 6))


def test_short_values_and_words_that_only_start_like_a_secret_stay():
    text = "true: postgres is up"
    assert Masker(["true", "postgres://user:hush@db"]).mask(text) == text


def test_expect_sees_the_real_output_and_reports_do_not(repo):
    printing = {"run": 'test -e shop.py && echo "key=$KEY"'}
    claims = [
        {**printing, "id": "shape", "expect": {"matches": r"^key=\w+$"}},
        {**printing, "id": "leak", "expect": {"lacks": "001x"}},
        {"id": "same", "same": 'grep -q ">= 50" shop.py && echo $KEY >&2 || echo $OTHER >&2'},
    ]
    repo.commit({POLICY: manifest(*claims, pass_env=["KEY", "OTHER"])}).stage({"shop.py": FIXED})
    report = repo.check(KEY=LONG, OTHER="MADEUP-other")
    assert [report.verdict(id) for id in ("shape", "leak", "same")] == ["confirmed", "refuted", "refuted"]
    assert "MADEUP" not in json.dumps(report) + repo.read("WITNESS.md")
    assert b"MADEUP" not in (repo.root / ".git/witness/ledger.sqlite3").read_bytes()


def test_a_test_with_a_secret_in_its_id_is_still_judged(repo):
    tests = f"import os\n{IMPORTS}@pytest.mark.parametrize('key', [os.environ['KEY']])\n"
    tests += "def test_postgres(key):\n    assert tax(100) == 10 or os.environ['LONG'] == ''\n"
    policy = manifest(
        KEEPS, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, pass_env=["KEY", "LONG", "PASSWORD"]
    )
    repo.commit({"tests/test_keys.py": tests, "tests/test_shop.py": None, POLICY: policy})
    repo.stage({"shop.py": FIXED_BUT_TAX_BROKEN})
    report = repo.check(KEY="MADEUP-é\nMADEUP-2", LONG=LONG, PASSWORD="postgres")
    assert report.verdict("suite") == "refuted" and "test_postgres[***" in report.row("suite")["test"]
    assert "MADEUP" not in json.dumps(report) and "699x" not in json.dumps(report)


def test_a_token_in_a_claim_is_in_no_report(repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    claim = {
        "says": f"It takes {token}",
        "run": f"echo {token}x",
        "expect": {"equals": f"{token} own-secret-7"},
    }
    report = repo.stage({TASK: manifest(claim)}).check(SHOP_TOKEN="own-secret-7")
    assert report.verdict() == "refuted" and report.row()["says"] == "It takes ***"
    assert not re.search("a1B2c3|own-secret", str(report) + repo.read("WITNESS.md"))
