"""`init` and `doctor` start the app, and keep its tests from the developer's database."""

import socket

import pytest
import yaml
from helpers.support import POLICY, TASK, manifest, needs_bubblewrap, program

CONNECTS = """\
import os, socket, urllib.parse


def test_it_connects():
    url = urllib.parse.urlsplit({address})
    socket.create_connection((url.hostname, url.port)).close()
"""
FROM_DOTENV = "os.environ.get('STORE') or open('.env').read().partition('=')[2]"
SERVER = """\
import os
from http.server import HTTPServer, SimpleHTTPRequestHandler
open('.env')
HTTPServer(('127.0.0.1', int(os.environ['PORT'])), SimpleHTTPRequestHandler).serve_forever()
"""


@pytest.fixture
def developers():
    """A listener that stands for the developer's own database."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server
        with pytest.raises(BlockingIOError):
            server.accept()


def address(server, scheme="postgres"):
    return f"{scheme}://me:hunter2-secret@127.0.0.1:{server.getsockname()[1]}/shop"


def init(repo, **env):
    done = repo.witness("init", **env)
    assert done.returncode == 0 and "hunter2" not in done.stdout + repo.read(POLICY), (
        done.stdout + done.stderr
    )
    return done.stdout, yaml.safe_load(repo.read(POLICY))


def test_the_tests_get_a_private_database_in_place_of_the_one_in_dotenv(empty, developers):
    program("psql")
    empty.commit({"test_it.py": CONNECTS.format(address=FROM_DOTENV), ".gitignore": ".env\n"})
    empty.commit({"ui/package.json": "{}", "ui/playwright.config.ts": ""})
    printed, policy = init(empty.write({".env": f"STORE={address(developers)}"}))
    assert (policy["services"], policy["env"]) == ({"db": {"use": "postgres"}}, {"STORE": "$DB_URL"})
    assert "1 passed" in printed and policy["tests"]["runner"] == "pytest"
    assert "Playwright's tests in ui are left out" in printed


def test_tests_that_would_reach_the_developers_database_are_run_by_nothing(empty, developers):
    source = CONNECTS.format(address=repr(address(developers)))
    printed, policy = init(empty.commit({"test_it.py": source, "requirements.txt": "psycopg\n"}))
    assert "named by test_it.py:5" in printed and "passed" not in printed and not policy["claims"]
    assert "cut off from the database named by test_it.py:5" in empty.witness("doctor").stdout

    empty.commit({POLICY: empty.read(POLICY)})
    assert not empty.stage({TASK: manifest({"passes": "test_it.py"})}).check().passed

    empty.write({POLICY: manifest({"keeps": "all"})})
    assert "were not run, as they can reach the database" in empty.witness("doctor").stdout


def test_an_exported_address_of_which_there_is_no_private_server_is_not_lent(empty, developers):
    empty.commit({"test_it.py": CONNECTS.format(address="os.environ['STORE']")})
    printed, policy = init(empty, STORE=address(developers, "mongodb"))
    assert "named by STORE in your shell" in printed and "pass_env" not in policy


@needs_bubblewrap
def test_what_starts_is_written_with_the_file_that_it_needs_and_doctor_starts_it(empty):
    empty.env["WITNESS_BROWSER"] = str(empty.outside / "none")
    files = {"server.py": SERVER, "Procfile": "web: python server.py\n", "api.py": "app = Flask(__name__)\n"}
    printed, policy = init(empty.commit({**files, ".gitignore": ".env\n"}).write({".env": "COLOUR=red\n"}))
    assert "(Flask) does not start" in printed and "WITNESS_BROWSER" in printed
    assert [claim["id"] for claim in policy["claims"]] == ["suite"]
    assert policy["services"] == {"web": {"start": "python server.py", "ready": "/"}}
    assert policy["links"] == [".env"]

    assert "`web` starts" in empty.witness("doctor").stdout
    broken = empty.write({"server.py": "import missing_helper\n"}).witness("doctor")
    assert broken.returncode == 1 and "missing_helper" in broken.stdout and "WITNESS_BROWSER" in broken.stdout
