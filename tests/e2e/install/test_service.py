"""The package under real systemd, in a container that has only what the package asks for."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pytest
from lab import serving, until
from servers import PATIENCE_SECONDS, ROOT
from system import ENVIRONMENT, PACKAGE, run

UNITS = "gpubenchd.socket", "gpubenchd.service", "gpubench-health.timer"


class Container:
    def __init__(self, supervisor):
        children = Path(f"/proc/{supervisor}/task/{supervisor}/children")
        self.init = until(
            lambda: [pid for pid in children.read_text().split() if self.is_systemd(pid)]
        )[0]
        self.root = Path(f"/proc/{self.init}/root")
        until(lambda: self.run("systemctl", "is-active", "default.target", status=None) == "active")

    @staticmethod
    def is_systemd(pid):
        return Path(f"/proc/{pid}/root/run/systemd/private").exists()

    def run(self, *command, **options):
        return run("nsenter", "--all", "--root", "--wd", "--target", self.init, *command, **options)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def service(self, name):
        return self.run("systemctl", "show", "--value", "--property", name, "gpubenchd.service")

    def states(self):
        return self.run("systemctl", "is-active", *UNITS, status=None).split()

    def check_health(self):
        """Gives what the timer's service logged."""
        self.run("systemctl", "start", "gpubench-health.service")
        self.run("journalctl", "--sync")
        return self.run("journalctl", "--identifier", "timer")


@pytest.fixture
def container(tmp_path):
    command = "systemd-nspawn", "--boot", "--directory", (ROOT / ".deps/debian").resolve()
    apart = "--volatile=overlay", "--private-network", "--register=no", "--keep-unit"
    files = f"--bind-ro={PACKAGE}:/gpubench.deb", "--link-journal=no", "--console=pipe"
    with serving(tmp_path / "log", *command, *apart, *files, environment=ENVIRONMENT) as supervisor:
        try:
            container = Container(supervisor.pid)
            container.run("dpkg", "--install", "/gpubench.deb")
            yield container
        finally:
            supervisor.terminate()
            supervisor.wait(PATIENCE_SECONDS)


def test_the_service_measures_in_its_sandbox(container):
    assert container.states() == ["active", "active", "inactive"]
    status = container.run("cat", f"/proc/{container.service('MainPID')}/status")
    assert re.search(r"Uid:\s+[1-9].*CapBnd:\s+0+\n.*NoNewPrivs:\s+1.*Seccomp:\s+2", status, re.S)
    for workload, variants in ("gemm", "python,numpy,openblas"), ("fft", "numpy,fftw"):
        words = workload, "n=16", f"variant={variants}", "max_seconds=0.05", "--json"
        results = json.loads(container.run("gpubench", "run", *words))["results"]
        assert {r["variant"] for r in results if r["status"] == "ok"} == set(variants.split(","))
    assert "nothing in suite health can run" in container.check_health()


def test_the_watchdog_restarts_a_frozen_daemon_and_no_other(container):
    container.write(
        "etc/systemd/system/gpubenchd.service.d/quick.conf",
        "[Service]\nWatchdogSec=3\nTimeoutAbortSec=1\nRestartSec=0\n",
    )
    container.run("systemctl", "daemon-reload")
    container.run("systemctl", "restart", "gpubenchd")
    container.run("gpubench", "run", "gemm", "n=8", "variant=cpu_loop", "sustain=5")
    assert container.service("NRestarts") == "0"
    container.run("systemctl", "kill", "--signal=STOP", "gpubenchd")
    until(lambda: container.service("NRestarts") == "1")
    assert "Job 1 done" in container.run("gpubench", "show", "1")


def test_an_upgrade_restarts_the_service_and_a_removal_stops_it(container):
    container.run("systemctl", "enable", "--now", "gpubench-health.timer")
    before = container.service("MainPID")
    container.run("dpkg", "--install", "/gpubench.deb")
    assert container.service("MainPID") not in (before, "0")
    container.run("dpkg", "--remove", "gpubench")
    assert container.states() == ["inactive"] * 3
    container.run("dpkg", "--install", "/gpubench.deb")
    assert container.states() == ["active"] * 3


def test_the_manuals_recipe_serves_other_machines(container):
    recipe = (ROOT / "docs/operating.md").read_text().split("### Serving other machines")[1]
    socket, settings = map(textwrap.dedent, re.findall(r"(?:^    .*\n)+", recipe, re.M)[:2])
    container.write("etc/systemd/system/gpubenchd.socket.d/override.conf", socket)
    container.write("etc/default/gpubench", settings)
    container.write("etc/hosts", "127.0.0.2 gpu1.example.org\n")
    keys = container.root / "etc/gpubench"
    keys.mkdir()
    request = "openssl", "req", "-x509", "-nodes", "-subj", "/CN=gpu1.example.org"
    run(*request, "-keyout", keys / "key.pem", "-out", keys / "cert.pem")
    (keys / "lab-ca.pem").symlink_to("cert.pem")
    container.run("chown", "gpubench", "/etc/gpubench/key.pem")
    container.run("systemctl", "daemon-reload")
    container.run("systemctl", "restart", "gpubenchd.socket", "gpubenchd.service")

    assert "nothing in suite health can run" in container.check_health()
    container.write("hosts", "https://gpu1.example.org:8750 /var/lib/gpubench/read-token\n")
    fleet = "gpubench", "fleet", "/hosts", "--cacert", "/etc/gpubench/lab-ca.pem"
    assert "1 of 1 hosts answered" in container.run(*fleet, status=3)


def install_fake_driver(container: Container, group: str) -> None:
    """Two GPUs, the second with a MIG device, whose nodes are restricted to `group`."""
    files = {
        "params": "",
        "gpus/0000:01:00.0/information": "Model: \t\t Fake\nDevice Minor: \t 0\n",
        "gpus/0000:41:00.0/information": "Model: \t\t Fake\nDevice Minor: \t 5\n",
        "capabilities/gpu5/mig/gi1/access": "DeviceFileMinor: 687\n",
        "capabilities/gpu5/mig/gi1/ci0/access": "DeviceFileMinor: 688\n",
    }
    for name, text in files.items():
        container.write(f"driver/{name}", text)
    container.run("chgrp", group, "/driver/params")
    container.run("chmod", "660", "/driver/params")
    container.run("mount", "-t", "tmpfs", "tmpfs", "/proc/driver")
    shutil.copy(ROOT / "tests/e2e/install/nvidia-modprobe", container.root / "usr/bin")


def list_accessible_nodes(container: Container) -> "set[str]":
    """Checks with the user, the groups and the mount namespace of the running daemon."""
    process_id = container.service("MainPID")
    status = container.run("cat", f"/proc/{process_id}/status")
    groups = ",".join(re.search(r"Groups:(.*)", status)[1].split())
    enter = "nsenter", "--mount", "--target", process_id
    user = "setpriv", "--reuid=gpubench", "--regid=gpubench", f"--groups={groups}"
    find = "find", "/dev", "-name", "nvidia*", "-type", "f", "-readable", "-writable"
    return set(container.run(*enter, *user, *find, "-printf", "%f\n", status=None).split())


@pytest.mark.parametrize("group", ["video", "render"])
def test_the_service_can_access_every_device_node_after_boot(
    container: Container, group: str
) -> None:
    install_fake_driver(container, group)
    container.run("systemctl", "restart", "gpubenchd")
    assert list_accessible_nodes(container) == {
        "nvidiactl",
        "nvidia0",
        "nvidia5",
        "nvidia-uvm",
        "nvidia-uvm-tools",
        "nvidia-cap687",
        "nvidia-cap688",
    }
    assert container.service("DevicePolicy") == "auto" and not container.service("DeviceAllow")
