"""Redis on loopback, with every write on disk before it is acknowledged."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from citetide_services.local.ports import LOOPBACK, free_port
from citetide_services.local.process import Process
from citetide_services.local.programs import require


class RedisServer(Process):
    """Data lies in `folder`/redis. `options` are lines of redis.conf, and may be changed between starts."""

    ready_line = "Ready to accept connections"

    def __init__(self, folder: Path, options: Mapping[str, str] | None = None, port: int | None = None) -> None:
        super().__init__("redis", folder)
        self.data = self.folder / "redis"
        self.port = port or free_port()
        self.url = f"redis://{LOOPBACK}:{self.port}/0"
        self.options = {
            "bind": LOOPBACK,
            "port": str(self.port),
            "dir": str(self.data),
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "maxmemory-policy": "noeviction",
            **(options or {}),
        }

    def prepare(self) -> Sequence[str]:
        require("redis-server")
        self.data.mkdir(exist_ok=True)
        return ["redis-server", *(word for name, value in self.options.items() for word in (f"--{name}", value))]
