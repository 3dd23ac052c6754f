"""Redis, or Valkey."""

import signal

from witness.observe.services.servers.server import Instance, Server


def _start(server: Instance) -> list[str]:
    address = ["--bind", "127.0.0.1", "--port", str(server.port)]
    settings = server.file("redis.conf", f'requirepass "{server.password}"\n')
    # It writes its state as it ends only if it has some rule for saving.
    return [str(server.program), str(settings), *address, "--dir", str(server.data), "--save", "86400", "1"]


SERVER = Server(
    title="Redis",
    programs=("redis-server", "valkey-server"),
    folders=("/opt/homebrew/opt/redis*/bin", "/usr/local/opt/redis*/bin"),
    debian="redis-server",
    homebrew="redis",
    url="redis://default:{password}@127.0.0.1:{port}/0",
    defaults={"REDISCLI_AUTH": "{password}"},
    may_lack_password=True,
    create=lambda server: [],
    start=_start,
    ready="Ready to accept connections",
    saving=signal.SIGTERM,
)
