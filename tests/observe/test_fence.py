"""No test reaches a database server of the developer's, unless the policy says so."""

import socket

import pytest
from helpers.services import Running, installed
from helpers.support import POLICY, manifest, needs_bubblewrap

from witness.core.claims import Suite
from witness.core.probes import RunTests
from witness.injected import witness_fence
from witness.observe import fence

CONNECTS = "import socket\n\ndef test_it():\n    socket.create_connection(('127.0.0.1', {port})).close()\n"
OLD = {"test_old.py": "def test_old():\n    pass\n", ".gitignore": ".env\nWITNESS.md\n"}
needs_landlock = pytest.mark.skipif(not witness_fence.is_supported(), reason="needs Linux 6.7")


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def was_reached(listener):
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def dotenv(listener):
    return {".env": f"DATABASE_URL=postgres://me@localhost:{listener.getsockname()[1]}/shop\n"}


def connect(target):
    family = "AF_UNIX" if isinstance(target, str) else "AF_INET"
    return f'python -c "import socket; socket.socket(socket.{family}).connect({target!r})"'


@needs_landlock
def test_a_database_that_came_after_the_policy_is_out_of_reach_until_the_policy_names_it(empty, server):
    port = server.getsockname()[1]
    empty.commit({**OLD, POLICY: manifest({"keeps": "all"}), "test_it.py": CONNECTS.format(port=port)})
    row = empty.write(dotenv(server)).stage({"shop.py": "A = 1\n"}).check()["claims"][0]
    assert row["not_checked"] and str(port) in row["next"] and not was_reached(server)

    empty.commit({POLICY: manifest({"keeps": "all"}, reach=[port])})
    assert empty.stage({"shop.py": "A = 2\n"}).check().passed and was_reached(server)


@needs_landlock
@pytest.mark.parametrize("profile", ["auto", "directory"])
def test_beside_a_private_server_the_old_address_is_closed_and_the_rest_open(empty, inside, server, profile):
    installed("postgres")
    policy = manifest(services={"db": {"use": "postgres"}}, env={"DATABASE_URL": "$DB_URL"}, setup="true")
    run = Running(empty.commit({**OLD, POLICY: policy}).write(dotenv(server)), profile)
    assert "Permission denied" in run(connect(server.getsockname())).stderr and not was_reached(server)
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert run(connect(other.getsockname())).exit == 0
    assert run("yes | head -1").stderr == ""  # SIGPIPE still ends a program.


@needs_bubblewrap
def test_a_servers_socket_is_hidden(empty, inside, monkeypatch, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / ".s.PGSQL.45432")
    monkeypatch.setattr(fence, "_SOCKETS", {"postgres": (path,)})
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        listener.setblocking(False)
        assert Running(empty.commit({POLICY: manifest()}))(connect(path)).exit and not was_reached(listener)


@needs_bubblewrap
def test_where_no_port_can_be_closed_an_address_in_the_snapshot_seals_it(empty, inside, server, monkeypatch):
    monkeypatch.setattr(witness_fence, "is_supported", lambda: False)
    run = Running(empty.commit({POLICY: manifest(), **dotenv(server)}))
    assert run(connect(server.getsockname())).exit and not was_reached(server)


@pytest.mark.parametrize("profile", [pytest.param("auto", marks=needs_bubblewrap), "directory"])
def test_playwright_does_not_test_the_server_that_already_runs(empty, inside, server, profile):
    config = f"webServer: {{ command: 'serve', port: {server.getsockname()[1]}, reuseExistingServer: true }}"
    suite = Suite("junit", f"{connect(server.getsockname())} # as playwright does")
    run = Running(empty.commit({POLICY: manifest(), "playwright.config.ts": config}), profile)
    problem = run.observe(RunTests(run.tree, suite, 60)).problem
    assert problem.not_checked == (profile == "directory") and not was_reached(server)
