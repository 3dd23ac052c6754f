"""`require: [compare]`: outputs that should have stayed, and did not."""

from helpers.scripted import FITTED, Model, probe, ships
from helpers.shop import BUGGY, FIXED
from helpers.support import POLICY, TASK, manifest, needs_bubblewrap

pytestmark = needs_bubblewrap


def comparing(repo, require=("compare",)):
    model = Model(repo)
    standing = {"id": "there", "file": "shop.py"}
    policy = manifest(standing, witness=model.backend, rules=[{"require": list(require)}])
    repo.commit({"shop.py": BUGGY, ".gitignore": "/WITNESS.md\n", POLICY: policy})
    return model


def texts(report, id="side-effect"):
    return [note["text"] for note in report["notes"] if note["id"] == id]


def test_only_a_steady_difference_that_should_not_be_there_is_noted(empty):
    model = comparing(empty)
    noisy = probe("import os, shop; print(shop.shipping(60), os.urandom(8))", "")
    broken = probe("import shop; shop.missing()", "")
    inputs = [ships(10, ""), noisy, broken, ships(50, ""), ships(60, "")]
    model.says(compare=inputs, stays={"answers": ["changes", "stays"]})
    report = empty.stage({"shop.py": FITTED}).check("--request", "Ship free from 50 up")
    [text] = texts(report)
    assert report.passed and "printed 0 before" in text and "shipping(60)" in text
    [call] = model.calls("stays")
    assert len(call["items"]) == 2 and call["request"] and "== 50" not in str(call)
    assert "Ship free" not in str(model.calls("compare"))

    report = empty.stage({"shop.py": FITTED + "MORE = 1\n"}).check("--request", "Ship free from 50 up")
    assert texts(report) and len(model.calls()) == 2


def test_the_witness_brings_the_inputs_and_a_new_crash_blocks_until_it_is_dropped(empty):
    model = comparing(empty, require=["request", "compare"])
    asked = "Ship free from 50 up"
    model.says(
        specify={"requirements": [{"quote": asked, "says": "It is free", "kind": "new"}]},
        witness={"probes": [ships(50, 0, "request-1")], "inputs": [ships(0, "")]},
        stays={"answers": ["stays"]},
    )
    crashing = FIXED.replace("total >=", "total * total / total >=")
    row = empty.stage({"shop.py": crashing}).check("--request", asked).row("side-effects")
    assert row["verdict"] == "refuted" and "ZeroDivisionError" in row["observed"]
    assert empty.stage({"shop.py": crashing + "MORE = 1\n"}).check().verdict("side-effects") == "refuted"
    assert [call["role"] for call in model.calls()] == ["specify", "witness", "stays"]
    id = row["test"].split()[1].rstrip(":")
    report = empty.stage({TASK: manifest(drops=[{"probe": id, "why": "No order is empty"}])}).check()
    assert report.passed and texts(report, "dropped-probe")


def test_an_undefined_name_blocks_though_the_output_may_change(empty):
    comparing(empty).says(compare=[ships(50, "")], stays={"answers": ["changes"]})
    row = empty.stage({"shop.py": FIXED.replace("total >=", "totl >=")}).check().row("side-effects")
    assert row["verdict"] == "refuted" and "NameError" in row["observed"]


def test_a_failed_call_is_a_note(empty):
    model = comparing(empty)
    model.says(compare=1)
    report = empty.stage({"shop.py": FIXED}).check()
    assert report.passed and texts(report, "compare-unfinished")
    model.says(compare=[ships(50, "")], stays={"answers": []})
    assert texts(empty.check("--fresh"), "compare-unfinished")


ASKED = "Ship free from 50 up"
LISTED = {"requirements": [{"quote": ASKED, "says": "It is free", "kind": "new"}]}


def test_a_crash_blocks_though_the_old_output_is_unsteady_and_the_next_call_fails(empty):
    model = comparing(empty, require=["request", "compare"])
    noisy = probe("import os, shop; print(shop.shipping(0), os.urandom(8))", "")
    model.says(specify=LISTED, witness={"probes": [], "inputs": [noisy]}, stays={"answers": ["stays"]})
    crashing = FIXED.replace("total >=", "total * total / total >=")
    assert empty.stage({"shop.py": crashing}).check("--request", ASKED).verdict("side-effects") == "refuted"
    model.says(witness=1, stays={"answers": ["stays"]})
    report = empty.stage({"shop.py": crashing + "MORE = 1\n"}).check("--request", ASKED)
    assert report.verdict("side-effects") == "refuted" and not model.calls("compare")


def test_notes_are_paid_for_only_if_the_change_can_pass(empty):
    model = comparing(empty, require=["request", "compare"])
    proposed = {"probes": [ships(50, 0, "request-1"), ships(70, 0, "request-1")], "inputs": [ships(60, "")]}
    model.says(specify=LISTED, witness=proposed, stays={"answers": ["stays"]}, predict={"70": "0"})
    report = empty.stage({"shop.py": FITTED}).check("--request", ASKED)
    assert not report.passed and [call["role"] for call in model.calls()] == ["specify", "witness", "predict"]

    id = report.row("request-1")["probes"][1]["id"]
    report = empty.stage({TASK: manifest(drops=[{"probe": id, "why": "Only 50"}])}).check("--request", ASKED)
    assert report.passed and texts(report)
