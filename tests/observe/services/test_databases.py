"""`use` services, `migrate` and `seed`."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from helpers.probing import UNSEALED, printed
from helpers.services import Running, installed, shop
from helpers.support import TASK, manifest, needs_bubblewrap

from witness.core.claims import Suite
from witness.core.probes import Migrate, RunCommand, SplitSides
from witness.observe.cache.saving import SavingExecutor
from witness.observe.services import migrating
from witness.observe.services.servers import SERVERS

PSQL = 'psql -Atq -v ON_ERROR_STOP=1 "$DB_URL" -c'
MYSQL = 'mysql -N -h 127.0.0.1 -P "$DB_PORT" -u witness "-p$DB_PASSWORD" witness_test -e'
REDIS = 'redis-cli -u "$DB_URL"'
TABLE, ROW, COUNT = (
    "'create table if not exists t (n int)'",
    "'insert into t values (1)'",
    "'select count(*) from t'",
)
SQL = """\
import sqlite3, sys

database = sqlite3.connect('data/shop.db')
database.executescript(sys.stdin.read())
print(*[column[0] for column in database.execute('select * from member').description])
"""
FIRST = "create table if not exists member (name);"
COLUMNS = "python sql.py </dev/null"


def with_sqlite(repo, **policy):
    repo.stage({"sql.py": SQL, "schema.sql": FIRST, "tests/test_it.py": ""})
    seed = "echo \"insert into member (name) values ('Ann'), ('Ann')\" | python sql.py"
    return shop(repo, **{"migrate": "mkdir -p data; python sql.py < schema.sql", "seed": seed, **policy})


@pytest.mark.parametrize(
    ("use", "profile", "migrate", "add", "count"),
    [
        (
            "postgres",
            "directory",
            f"{PSQL} {TABLE}",
            f"{PSQL} {ROW} -c 'create database own'",
            f"{PSQL} {COUNT}",
        ),
        pytest.param(
            "mysql",
            "sealed",
            f"{MYSQL} {TABLE}",
            f"{MYSQL} {ROW}",
            f"{MYSQL} {COUNT}",
            marks=needs_bubblewrap,
        ),
        ("redis", "auto", "true", f"{REDIS} incr n", f"{REDIS} get n"),
    ],
    ids=["postgres", "mysql", "redis"],
)
def test_each_probe_starts_from_the_seeded_server(empty, inside, use, profile, migrate, add, count):
    installed(use)
    shop(empty, services={"db": {"use": use}}, migrate=migrate, seed=add.partition(" -c 'create")[0])
    run = Running(empty.stage({"new.py": ""}), profile)
    for _ in range(2):
        assert printed(run(f"{add} >/dev/null && {count}")) == "2"


@pytest.mark.parametrize("env, answer", [({}, "NOAUTH"), ({"REDIS_PORT": "$DB_PORT"}, "PONG")])
def test_redis_asks_for_a_password_unless_the_app_could_not_give_one(empty, inside, env, answer):
    installed("redis")
    run = Running(shop(empty, services={"db": {"use": "redis"}}, env=env))
    output = run(f"{REDIS} ping; env -u REDISCLI_AUTH redis-cli -p $DB_PORT ping")
    assert printed(output).split()[:2] == ["PONG", answer]


def test_a_missing_program_is_not_checked_and_has_its_install_line(empty, inside, monkeypatch):
    monkeypatch.setitem(SERVERS, "redis", replace(SERVERS["redis"], programs=("no-such-server",)))
    problem = Running(shop(empty, services={"db": {"use": "redis"}}))("true").problem
    assert problem.not_checked and "install redis" in problem.next


@pytest.mark.parametrize("profile", UNSEALED)
def test_the_developers_address_loses_against_the_policys(empty, inside, monkeypatch, profile):
    installed("redis")
    theirs = "redis://127.0.0.1:1/developers"
    monkeypatch.setenv("CACHE", theirs)
    policy = {"links": [".env"], "pass_env": ["CACHE"], "env": {"CACHE": "$DB_URL"}}
    empty.stage({".env.test": f"CACHE={theirs}\n"})
    shop(empty, services={"db": {"use": "redis"}}, **policy).write(
        {".env": f"export CACHE='{theirs}'\nA=1\n"}
    )
    ping = 'redis-cli -u "$CACHE" ping'
    output = Running(empty, profile)(f"{ping}; . ./.env; {ping}; . ./.env.test; {ping}; echo $A")
    assert printed(output).split() == ["PONG", "PONG", "PONG", "1"]
    assert theirs in empty.read(".env")


@pytest.mark.parametrize("profile", UNSEALED)
def test_the_developers_sqlite_file_is_not_the_starting_point(empty, inside, profile):
    with_sqlite(empty, links=["data"]).write({"data/key": "lent"})
    with closing(sqlite3.connect(empty.root / "data/shop.db")) as database:
        database.execute("create table member (name, only_here)")
    assert printed(Running(empty, profile)(f"{COLUMNS}; cat data/key")).split() == ["name", "lent"]


def test_the_database_goes_with_the_code_and_code_does_not_go_with_it(empty, inside):
    with_sqlite(empty, seed="echo old > compiled.js; echo old > upload.txt")
    run = Running(empty.stage({"schema.sql": "alter table member add phone;", "tests/test_it.py": "# New"}))
    sides = run.observe(SplitSides(Suite(), run.base, run.tree))
    assert printed(run(COLUMNS, sides.old_code)) == "name"
    assert printed(run(COLUMNS, sides.old_tests)) == "name phone"
    assert printed(run("ls compiled.js upload.txt || true")) == "upload.txt"


def test_a_later_check_takes_the_saved_state_but_no_result_of_another_base(empty, inside, monkeypatch):
    with_sqlite(empty).stage({"schema.sql": "create table if not exists member (name, phone);"})

    def columns():
        run = Running(empty, kind=SavingExecutor)
        return printed(run.observe(RunCommand(run.tree, COLUMNS, 60)))

    assert columns() == "name"
    with monkeypatch.context() as patch:
        patch.delattr(migrating, "migrated")
        assert printed(Running(empty)(COLUMNS)) == "name"
    empty.git("commit", "-qm", "The same tree, as its own base")
    assert columns() == "name phone"


def test_a_change_may_mend_the_bases_migration_but_is_not_blamed_for_it(empty, inside):
    with_sqlite(empty).commit({"schema.sql": "nonsense"})
    run = Running(empty.stage({"other.py": ""}))
    assert run.observe(Migrate(run.tree)).problem.not_checked
    run = Running(empty.stage({"schema.sql": FIRST}))
    assert printed(run(COLUMNS)) == "name" and printed(run("echo runs", run.base)) == "runs"


def test_a_change_that_breaks_the_seed_is_blamed_before_it_is_a_base(empty, inside):
    with_sqlite(empty.stage({"seed.sql": ""}), seed="python sql.py < seed.sql")
    run = Running(empty.stage({"seed.sql": "insert into members values (1)"}))
    problem = run.observe(Migrate(run.tree)).problem
    assert "`seed` failed" in problem.cause and "drops" not in problem.next and not problem.not_checked


def test_a_migration_that_fails_on_the_bases_rows_is_refuted_unless_dropped(empty):
    claim = {"file": "schema.sql", "expect": {"contains": "unique"}}
    with_sqlite(empty, seed="echo \"insert or ignore into member values ('Ann'), ('Ann')\" | python sql.py")
    empty.stage({"schema.sql": f"{FIRST} create unique index one on member (name);", TASK: manifest(claim)})
    row = empty.check().row("migrate")
    assert row["verdict"] == "refuted" and "UNIQUE" in row["output"] and row["location"]["file"] == "sql.py"
    report = empty.stage({TASK: manifest(claim, drops=[{"claim": "migrate", "why": "Squashed"}])}).check()
    assert report.passed and "dropped-claim" in report.note_ids and not report["warnings"]
