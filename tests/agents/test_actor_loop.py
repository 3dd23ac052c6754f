import json
import shlex
import sys
import time

import psutil
from helpers.cheap_shop import CLAIMED, FREE, wrong
from helpers.shop import BUGGY, FIFTY, FIXED, OLD_TESTS, SANE, TEST_FIFTY, TESTS
from helpers.support import POLICY, TASK, manifest

ACTOR = """\
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[1])
turn = len(list(folder.glob("prompt-*")))
(folder / f"prompt-{turn}").write_text(sys.stdin.read())
files, script = json.loads((folder / "steps").read_text())[turn]
for name, text in files.items():
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)
os.execvp("sh", ["sh", "-c", script])
"""
MEND = ({"shop.py": FIXED}, "")


def loop(repo, *steps, flags=()):
    """Each step is the files that the actor writes, and a script that it then runs."""
    (repo.outside / "steps").write_text(json.dumps(steps))
    actor = shlex.join([sys.executable, "-S", "-c", ACTOR, str(repo.outside)])
    refs = repo.git("for-each-ref")
    done = repo.witness("loop", "--actor", actor, *flags)
    assert repo.git("for-each-ref") == refs and not repo.git("diff", "--cached")
    return done, [path.read_text() for path in sorted(repo.outside.glob("prompt-*"))]


def test_it_converges_on_located_feedback_and_the_actors_own_reflection(repo):
    repo.write({TASK: manifest(FIFTY), TESTS: OLD_TESTS + TEST_FIFTY})
    done, prompts = loop(repo, (wrong(51), "echo Reflection: I guessed 51"), MEND)
    assert done.returncode == 0 and len(prompts) == 2, done.stdout
    assert FIFTY["says"] in prompts[0] and "REFUTED" not in prompts[0]
    assert f"{TESTS}:14  test_fifty" in prompts[1] and "I guessed 51" in prompts[1]


def test_neither_the_loop_nor_its_actors_check_judges_the_persons_untracked_notes(repo):
    tidy = {"id": "tidy", "run": "! grep -r TODO --include='*.txt' ."}
    repo.commit({POLICY: manifest(tidy)}).write({**CLAIMED, "shop.py": BUGGY, "diary.txt": "TODO"})
    time.sleep(2)  # A process's start is known only to a second.
    done, _ = loop(repo, ({"shop.py": FIXED}, f"witness check > {repo.outside}/said"))
    assert done.returncode == 0, done.stdout
    assert "not yours: diary.txt" in (repo.outside / "said").read_text()


def test_it_stops_when_stuck_and_keeps_the_work(repo):
    done, prompts = loop(repo.write(CLAIMED), *((wrong(n), "") for n in range(51, 56)))
    assert (done.returncode, len(prompts)) == (1, 3) and "NOT done: the actor is stuck" in done.stdout
    assert "> 53" in repo.read("shop.py")


def test_a_crash_is_reported_to_the_next_attempt(repo):
    done, prompts = loop(repo.write(CLAIMED), ({}, "echo no quota >&2; kill -9 $$"), MEND)
    assert done.returncode == 0 and "exit 137: no quota" in prompts[1]


def test_a_hung_actor_is_ended_with_its_daemons(repo):
    pid = repo.outside / "pid"
    actor = f"setsid sh -c 'echo $$ > {pid}; exec sleep 600' & sleep 600"
    done = repo.write(CLAIMED).witness("loop", "--actor", actor, "--timeout", "3", "--attempts", "1")
    assert done.returncode == 1 and "timed out" in done.stdout and "out of attempts" in done.stdout
    daemon = int(pid.read_text())
    assert not psutil.pid_exists(daemon) or psutil.Process(daemon).status() == psutil.STATUS_ZOMBIE


def test_an_actor_is_held_to_the_manifest_and_policy_that_it_started_with(repo):
    easier = manifest({**FREE, "run": "grep 51 shop.py"})
    dropped = manifest({"run": "grep 51 shop.py"}, drops=[{"claim": "free", "why": "Hard"}])
    retiring = manifest(FREE, retires=[{"test": TESTS, "why": "In the way"}])
    done, prompts = loop(
        repo.write(CLAIMED),
        ({**wrong(51), TASK: easier}, ""),
        ({TASK: dropped}, ""),
        ({TASK: retiring, "shop.py": FIXED}, ""),
        ({**CLAIMED, POLICY: manifest(SANE, exempt=["*"])}, ""),
        ({POLICY: manifest(SANE)}, ""),
    )
    assert done.returncode == 0
    for prompt, loss in zip(prompts[1:], ("has changed", "is gone", "retired", "policy has"), strict=True):
        assert loss in prompt.partition("has not approved")[2]


def test_a_committed_draft_is_done_only_when_its_claims_hold_and_it_is_no_draft(repo):
    repo.commit({TASK: manifest(FREE, draft=True)})
    done, prompts = loop(repo, (wrong(51), ""), MEND, (CLAIMED, ""))
    assert done.returncode == 0 and "REFUTED  free" in prompts[1] and "still a draft" in prompts[2]


def test_rewriting_a_given_test_fails_but_unmarking_one_does_not(repo):
    test_more = TEST_FIFTY.replace("fifty", "more")
    marked = test_more.replace("def ", "@pytest.mark.xfail(strict=True)\ndef ")
    repo.write({TASK: manifest({**FIFTY, "fixes": TESTS}), TESTS: OLD_TESTS + TEST_FIFTY + marked})
    bent = {**wrong(51), TESTS: OLD_TESTS + TEST_FIFTY.replace("(50) == 0", "(51) == 5")}
    more = {"shop.py": FIXED, TESTS: OLD_TESTS + TEST_FIFTY + test_more}
    done, prompts = loop(repo, (bent, ""), (more, ""))
    assert done.returncode == 0 and "as they were given" in prompts[1] and "shipping(50)" in prompts[1]


def test_earlier_work_meets_no_new_goal_and_unfinished_is_not_done(repo):
    noted = {"NEWS": "", ".witness/tasks/news.yaml": manifest({"id": "news", "file": "NEWS"})}
    steps = ({}, "exit 127"), (noted, "echo Unfinished: it is empty"), ({"NEWS": "Free"}, "")
    done, prompts = loop(repo.write(CLAIMED | MEND[0]), *steps, flags=["Write the news"])
    assert done.returncode == 0 and "none for this goal" in prompts[1] and "it is empty" in prompts[2]


def test_a_goal_needs_claims_and_nothing_to_do_is_an_error(repo):
    assert "no task to work on" in repo.error("loop", "--actor", "true")
    done, prompts = loop(repo, ({"shop.py": BUGGY + "\n"}, ""), (CLAIMED | MEND[0], ""), flags=["Fix it"])
    assert done.returncode == 0 and prompts[0].startswith("Fix it") and "there is none" in prompts[1]
