"""The steps of an administrator, on the throwaway system of conftest.py."""

import contextlib
import json
import os
import re
import shlex
from pathlib import Path

import lab
from lab import serving, until
from servers import ROOT

ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "CUDA_VISIBLE_DEVICES": "",
    "HOME": "/run/home/root",
}
VERSION = os.environ["VERSION"]
(PACKAGE,) = ROOT.glob(f"dist/gpubench_{VERSION}_*.deb")
STATE = Path("/var/lib/gpubench")


def run(*command, status=0, **variables):
    return lab.run(*command, environment={**ENVIRONMENT, **variables}, status=status, cwd="/")


@contextlib.contextmanager
def mounted(folder, kind="tmpfs", options="mode=755"):
    run("mount", "--no-mtab", "-t", kind, "-o", options, kind, folder)
    try:
        yield
    finally:
        run("umount", "--no-mtab", "--lazy", folder)


def throwaway(folder):
    upper, work = (Path(f"/run/{name}{folder}") for name in ("upper", "work"))
    upper.mkdir(parents=True)
    work.mkdir(parents=True)
    return mounted(folder, "overlay", f"lowerdir={folder},upperdir={upper},workdir={work}")


def without_checkout():
    return mounted(ROOT)


def add_user(name, *options):
    """Gives the words that run a command as them."""
    Path("/run/home").mkdir(exist_ok=True)
    run("useradd", "--create-home", "--base-dir", "/run/home", "--user-group", *options, name)
    return *as_user(name), "env", f"HOME=/run/home/{name}"


def as_user(name):
    return "setpriv", "--reuid", name, "--regid", name, "--init-groups"


def unpack_tarball(folder):
    folder.mkdir()
    run(
        "tar", "-xf", ROOT / f"dist/gpubench-{VERSION}.tar.gz", "--strip-components=1", "-C", folder
    )


@contextlib.contextmanager
def listening(*command, **variables):
    log = Path("/run/log")
    with serving(log, *command, environment={**ENVIRONMENT, **variables}) as process:
        until(lambda: "listening on" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield


def unit_setting(prefix, unit, name):
    text = Path(prefix, "lib/systemd/system", unit).read_text()
    return shlex.split(re.search(f"^{name}=-?(.*)", text, re.MULTILINE)[1])


@contextlib.contextmanager
def service(prefix):
    """Starts the daemon by its unit's own lines, though not in its sandbox."""

    def setting(name):
        return unit_setting(prefix, "gpubenchd.service", name)

    (user,), (mode,) = setting("User"), setting("StateDirectoryMode")
    run("install", "-d", "-o", user, "-g", user, "-m", mode, STATE)
    command = [word for word in setting("ExecStart") if word != "$GPUBENCHD_OPTIONS"]
    with listening(*as_user(user), *command, STATE_DIRECTORY=str(STATE)):
        run(*as_user(user), *setting("ExecStartPost"))
        yield


def run_job(*client):
    """Gives the id of a job that was verified."""
    words = "run", "gemm", "n=64", "variant=openblas", "max_seconds=0.01", "--json"
    job = json.loads(run(*client, *words))
    assert [result["status"] for result in job["results"]] == ["ok"]
    return job["id"]
