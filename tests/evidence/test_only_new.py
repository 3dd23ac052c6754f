import pytest
from helpers.imagined import BASE, SUBJECT, World, prints
from helpers.support import POLICY, manifest

from witness.core.claims import Claim
from witness.core.errors import Location
from witness.core.verdicts import Verdict
from witness.source.diagnostics import diagnostics_in

LINT = Claim("lint", "It is clean", "run", ("cd web && lint",), Location(POLICY), only_new=True)
FORMATS = {
    "ruff": "F401 [*] `os` unused\n --> a.py:3:8\n  |\n3 | import os  # b.py:1\n  |\nhelp: Remove it\n",
    "mypy": 'a.py:3: error: Name "os" is not defined\na.py:9: note: See b.py:1\nFound 1 error\n',
    "pyright": '/my shop/a.py\n  /my shop/a.py:3:1 - error: "os" is not defined\n1 error, 0 warnings\n',
    "eslint": "\n> lint\n> eslint a.py\n\n/my shop/a.py\n  3:7  error  'os' is never used  no-unused-vars\n",
    "next lint": "\n./a.py\n3:7  Error: 'os' is never used.  no-unused-vars\n\ninfo  - Learn more\n",
    "biome": "a.py:3:7 lint/os/unused  FIXABLE  ━━━━━━\n\n  × It is unused.\n\n  > 3 │ import b.py:1\n",  # noqa: RUF001
    "tsc": "a.py(3,14): error TS2304: Cannot find name 'os'.\n",
    "go vet": "# shop\n./a.py:3:2: os call has arguments\n",
    "clippy": "error: unused import: `os`\n --> a.py:3:5\n  |\nnote: the level is set here\n --> a.py:1:9\n",
}


@pytest.mark.parametrize("tool", FORMATS)
def test_each_tools_finding_is_read_once(tool):
    [found] = diagnostics_in(FORMATS[tool])
    assert found.path.endswith("a.py") and found.line == 3 and "os" in found.message


@pytest.mark.parametrize("path", ["app/(shop)/[id]/page.tsx", "bin/deploy"])
def test_a_findings_path_is_read_whole(path):
    assert [found.path for found in diagnostics_in(f"{path}:3:1: error: bad\n")] == [path]


@pytest.mark.parametrize("place", [":4:", " at line 4:"])
def test_each_line_in_a_hunk_of_rustfmts_is_a_finding(place):
    hunk = "-fn a() { 1 }\n+fn a() {\n+    1\n+}\n \n-fn b( ) {}\n+fn b() {}\n fn c() {}\n+\n"
    found = diagnostics_in(f"Diff in /my shop/a.rs{place}\n{hunk}")
    assert [(one.path, one.line) for one in found] == [("/my shop/a.rs", line) for line in (4, 6, 8)]


def judged(before, after, **outputs):
    """Each tree is a set of files, in which the linter reports every line that has `bad`."""

    def lint(files):
        lines = [
            f"{path.removeprefix('web/')}:{number}:1: error: bad word in line {number}"
            for path, text in files.items()
            for number, line in enumerate(text.splitlines(), 1)
            if "bad" in line
        ]
        return prints("\n".join(lines), exit=1 if lines else 0)

    outputs = {BASE: lint(before), SUBJECT: lint(after), **outputs}
    return World(outputs, {BASE: before, SUBJECT: after}).judge(LINT)


OLD = {"web/a.js": "first(bad, 1)\n"}


@pytest.mark.parametrize(
    "after",
    [
        {"web/a.js": "fine()\n\n    first(bad, 1)\n"},
        {"web/a.js": "first(bad, 2)\n"},
        {"web/b.js": "first(bad, 1)\n"},
    ],
    ids=["line moved", "line edited", "file moved"],
)
def test_an_old_finding_does_not_block(after):
    assert judged(OLD, after).confirmed


@pytest.mark.parametrize(
    "after",
    [
        {"web/a.js": "return bad ? x : y\nfirst(bad, 1)\n"},
        {"web/a.js": "return bad ? x : y\n"},
    ],
    ids=["beside the old one", "in its place"],
)
def test_a_new_finding_with_an_old_ones_words_is_the_only_one_shown(after):
    finding = judged(OLD, after)
    assert (finding.verdict, finding.location) == (Verdict.REFUTED, Location("web/a.js", 1))
    assert not finding.more and not finding.output


def test_a_copy_of_an_old_finding_is_new():
    assert judged(OLD, {**OLD, "web/b.js": OLD["web/a.js"]}).location == Location("web/b.js", 1)


@pytest.mark.parametrize(
    "text",
    [
        "Something is wrong",
        "Error: no such plug-in\n    at load (a.js:1:1)",
        "a.js:1:1: error: bad word in line 1\nDiagnostics not shown: 3.",
    ],
)
def test_output_without_all_its_findings_is_unverified(text):
    same = prints(text, exit=1)
    assert judged(OLD, OLD, **{BASE: same, SUBJECT: same}).verdict is Verdict.UNVERIFIED


@pytest.mark.parametrize(
    "text",
    [
        "a.js(1,1): error TS1005: ';' expected.",
        "a.js:1: error: Invalid syntax\nFound 1 error in 1 file (errors prevented further checking)",
        "# m/a\nvet: a.go:1:23: undefined: x",
        "a.rs:1:28: error[E0425]: cannot find value `x` in this scope",
    ],
)
def test_an_old_error_that_stops_the_tool_approves_nothing_and_is_not_the_authors(text):
    same = prints(text, exit=1)
    finding = judged(OLD, OLD, **{BASE: same, SUBJECT: same})
    assert finding.verdict is Verdict.UNVERIFIED and finding.not_checked


def test_a_new_error_with_no_place_is_not_lost_beside_an_old_one():
    text = "a.js:1:1: error: bad word in line 1\nerror TS2688: Cannot find type definition file for 'x'."
    assert judged(OLD, OLD, **{SUBJECT: prints(text, exit=1)}).verdict is Verdict.REFUTED


def test_a_command_that_passed_on_the_base_is_refuted_whatever_it_prints():
    assert judged({}, {}, **{SUBJECT: prints("No", exit=1)}).verdict is Verdict.REFUTED


def test_a_real_command_is_held_to_its_new_findings(empty):
    claim = {"run": "! grep -Hn print *.py", "only_new": True}
    empty.commit({POLICY: manifest(claim), "old.py": "print('theirs')\n"})
    assert empty.stage({"old.py": "x = 1\nprint('theirs')\n"}).check()["result"] == "approved"
    row = empty.stage({"new.py": "print('ours')\n"}).check().row()
    assert row["verdict"] == "refuted" and "ours" in str(row) and "theirs" not in str(row)


@pytest.mark.parametrize("tool", ["eslint", "tsc", "biome"])
def test_a_first_finding_is_located_though_the_tool_ran_in_a_folder(tool):
    output = prints(FORMATS[tool].replace("/my shop/", "/my shop/web/"), exit=1)
    finding = judged({}, {"web/a.py": ""}, **{SUBJECT: output})
    assert finding.location == Location("web/a.py", 3) and "os" in finding.observed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "Migrations for 'blog':\n  blog/migrations/0002_a.py\n    + Add field note to item\n",
            "Migrations for 'shop':\n  shop/migrations/0002_a.py\n    + Add field note to item\n",
        ),
        (
            "INFO  [alembic.autogenerate.compare] Detected added column 'blog.note'\n",
            "INFO  [alembic.autogenerate.compare.tables] Detected added column 'shop.note'\n",
        ),
        ("[+] Added tables\n  - blog\n", "[*] Changed the `shop` table\n  [+] Added column `note`\n"),
    ],
    ids=["Django", "Alembic", "Prisma"],
)
def test_only_a_newly_missing_migration_blocks(old, new):
    warning = "a.js:1: UserWarning: The password is weak\n"
    before = prints(warning + old, exit=1)

    def after(text):
        return judged(OLD, OLD, **{BASE: before, SUBJECT: prints(warning + text, exit=1)})

    assert after(old).confirmed
    finding = after(old + new)
    assert finding.verdict is Verdict.REFUTED and not finding.location
    assert "shop" in finding.observed and "blog" not in finding.observed
    assert after("The database is not up to date\n").verdict is Verdict.UNVERIFIED


SKILL = ".claude/skills/witness/SKILL.md"


@pytest.mark.parametrize(
    ("text", "also_changed", "is_excused"),
    [
        (f"[warn] {SKILL}\n[warn] .claude/settings.json", ".claude/settings.json", True),
        (f"[warn] {SKILL}\n[error] shop.js: SyntaxError (3:1)", "shop.js", False),
        (f"[warn] {SKILL}\n.claude/mine.py:1:1: error: bad", ".claude/mine.py", False),
    ],
)
def test_the_style_of_what_init_wrote_does_not_block_its_commit(text, also_changed, is_excused):
    changed = (POLICY, SKILL, also_changed)
    outputs = {BASE: prints(), SUBJECT: prints(text, exit=1)}
    finding = World(outputs, {SUBJECT: dict.fromkeys(changed, "")}, changed=changed).judge(LINT)
    assert finding.confirmed is is_excused
    assert [note.id for note in finding.notes] == ["set-up-style"] * is_excused


def test_a_file_that_a_failed_build_only_lists_is_not_blamed():
    output = prints("Updated README.md\nCould not resolve an import in:\n- shop.py\n", exit=1)
    finding = World({SUBJECT: output}, {SUBJECT: {"README.md": "", "shop.py": ""}}).judge(run="build")
    assert (finding.location, finding.observed) == (Location("shop.py"), "it names shop.py")


def test_a_check_that_names_no_line_points_to_the_changed_file_that_it_reads_and_not_to_a_warning(empty):
    claim = {"run": "python check.py", "paths": ["*.py"]}
    script = "import warnings\nwarnings.warn('The password is weak')\nexit('A migration is missing')\n"
    empty.commit({POLICY: manifest(claim), "check.py": script})
    row = empty.stage({"models.py": "note = 1\n", "notes.txt": "More"}).check().row()
    assert (row["verdict"], row["location"]["file"]) == ("refuted", "models.py")
