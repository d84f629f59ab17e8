"""Debian's Slurm and Prometheus, run from where tests/e2e/fleet/setup unpacked them."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from servers import BUILD, PATIENCE_SECONDS, ROOT, Daemon

UNPACKED = (ROOT / ".deps/fleet/usr").resolve()
PLUGINS = next(UNPACKED.glob("lib/*/slurm-wlm"))
EXIT_STATUSES = {"ok": 0, "degraded": 1, "failed": 2, "unknown": 3}
ENVIRONMENT = {
    "PATH": f"{BUILD}:{UNPACKED}/bin:{UNPACKED}/sbin:/usr/bin:/bin",
    "LD_LIBRARY_PATH": f"{PLUGINS}:{PLUGINS.parent}",
}


def until(condition):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.1)
    return value


def run(*command, environment=ENVIRONMENT, status=0, **options):
    """Gives its output. A status of None accepts any."""
    done = subprocess.run(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
        **options,
    )
    assert status in (None, done.returncode), done.stdout
    return done.stdout.strip()


@contextlib.contextmanager
def serving(log, *command, environment=ENVIRONMENT):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Machine(Daemon):
    """A daemon with two make-believe GPUs."""

    def __init__(self, directory, arguments=()):
        directory.mkdir()
        super().__init__(directory, "tests/gpubenchd-fake", arguments)
        self.environment["CUDA_VISIBLE_DEVICES"] = "0,1"
        self.steer("cards", 2)
        self.steer("paced", 1)

    def client_environment(self):
        access = {"GPUBENCH_URL": self.url, "GPUBENCH_TOKEN_FILE": os.fspath(self.token_file)}
        return {**ENVIRONMENT, **access}

    def client(self, *arguments, status=0):
        return run("gpubench", *arguments, environment=self.client_environment(), status=status)

    def measure(self, expected, **steering):
        """Runs the suite `health`, with these faults planted for that run alone."""
        for name, value in steering.items():
            self.steer(name, value)
        self.client("health", "--run", status=EXIT_STATUSES[expected])
        for name in steering:
            (self.directory / name).unlink()

    def fail(self):
        self.measure("failed", wrong_result=1)

    def degrade(self):
        self.measure("degraded", slowdown=1)

    def health(self):
        return json.loads(self.client("health", "--json", status=None))

    def open_files(self):
        links = Path(f"/proc/{self.process.pid}/fd").iterdir()
        return {Path(os.path.realpath(link)).name for link in links}

    def holds(self):
        return {hold["name"]: hold["devices"] for hold in self.ask("/v1/holds")["items"]}
