"""The crontab lines of docs/operating.md, run by real cron."""

import contextlib
import os
import re
import shutil
import signal
from pathlib import Path

from lab import Machine, serving, until
from servers import ROOT
from system import ENVIRONMENT, add_user, run, unpack_tarball

CRON = (ROOT / ".deps/cron").resolve()
BLOCKS = re.findall("```crontab\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)
KEEP_ALIVE, MEASURE, WATCH = "".join(BLOCKS).splitlines()
HOME = Path("/run/home/student")
MAIL = HOME / "mail"


def prepare():
    user = add_user("student")
    unpack_tarball(HOME / "gpubench")
    Path("/var/spool/cron/crontabs").mkdir(parents=True, exist_ok=True)
    for others in "/etc/cron.d", "/etc/crontab":
        run("rm", "-rf", others)
    shutil.copy(CRON / "etc/pam.d/cron", "/etc/pam.d")
    sendmail = Path("/usr/sbin/sendmail")
    sendmail.unlink(missing_ok=True)
    sendmail.write_text(f"#!/bin/sh\ncat >{MAIL}.part && mv {MAIL}.part {MAIL}\n")
    sendmail.chmod(0o755)
    return user


@contextlib.contextmanager
def cron_running(line, ending=""):
    """Cron takes the line as it is, and then runs its command without waiting for the time."""
    for text in line, f"@reboot {line.split(None, 5)[5]}{ending}":
        Path("/run/crontab").write_text(f"{text}\n")
        run(CRON / "usr/bin/crontab", "-n", "/run/crontab")
    run("install", "-m", "600", "-o", "student", "/run/crontab", "/var/spool/cron/crontabs/student")
    run("rm", "-f", "/run/crond.reboot", MAIL)
    with serving(Path("/run/cron.log"), CRON / "usr/sbin/cron", "-f", environment=ENVIRONMENT):
        yield


def mail_from(line):
    with cron_running(line, "; echo END"):
        until(MAIL.exists)
    return MAIL.read_text().split("\n\n", 1)[1].removesuffix("END\n")


def test_cron_starts_one_daemon_and_mails_its_trouble():
    user = prepare()
    client = *user, HOME / "gpubench/gpubench"
    assert mail_from(MEASURE).startswith("UNKNOWN: no daemon answers")
    with cron_running(KEEP_ALIVE):
        until(lambda: "No jobs yet" in run(*client, "jobs", status=None))
    try:
        assert mail_from(KEEP_ALIVE) == ""
        assert "nothing in suite health can run" in mail_from(MEASURE)
    finally:
        daemon = re.search(r"pid=(\d+)", run("ss", "-ltnp", "sport = 8750"))[1]
        os.kill(int(daemon), signal.SIGKILL)


def test_cron_is_silent_only_while_all_is_well(tmp_path):
    prepare()
    machine = Machine(tmp_path / "machine")
    machine.steer("paced", 1)
    machine.port = 8750
    with machine:
        run("install", "-D", machine.token_file, HOME / ".local/state/gpubench/token")
        (HOME / "hosts").write_text("127.0.0.1\n")
        assert mail_from(MEASURE) == ""
        assert mail_from(WATCH) == ""
        machine.steer("wrong_result", 1)
        assert mail_from(MEASURE).startswith("FAILED: GPU 0: ")
        assert re.search("GPU 0 +Stand-in +failed", mail_from(WATCH))
    assert "0 of 1 hosts answered" in mail_from(WATCH)
