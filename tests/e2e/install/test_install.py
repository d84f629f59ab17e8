import os
import subprocess
from pathlib import Path

import pytest
from servers import BUILD, ROOT
from system import (
    PACKAGE,
    STATE,
    add_user,
    as_user,
    listening,
    run,
    run_job,
    service,
    unit_setting,
    unpack_tarball,
    without_checkout,
)


def enabled(unit):
    return run("systemctl", "is-enabled", unit, status=None) == "enabled"


def newer_package(folder):
    run("dpkg-deb", "--raw-extract", PACKAGE, folder / "newer")
    run("sed", "-i", "s/^Version: .*/&+1/", folder / "newer/DEBIAN/control")
    run("dpkg-deb", "-Znone", "--build", folder / "newer")
    return folder / "newer.deb"


def test_the_package_keeps_its_history_through_an_upgrade_and_a_removal(tmp_path):
    newer = newer_package(tmp_path)
    steps = [
        [("--install", PACKAGE)],
        [("--install", newer)],
        [("--remove", "gpubench"), ("--install", newer)],
        [("--purge", "gpubench"), ("--install", PACKAGE)],
    ]
    tokens = set()
    for number, step in enumerate(steps, 1):
        for action, subject in step:
            run("dpkg", action, subject)
            assert Path("/usr/bin/gpubenchd").exists() == (action == "--install")
        assert enabled("gpubenchd.service") and enabled("gpubenchd.socket")
        assert not enabled("gpubench-health.timer")
        with without_checkout(), service("/usr"):
            assert run_job("gpubench") == number
            assert "Job 1 done" in run("gpubench", "show", "1")
        tokens.add((STATE / "token").read_text())
    assert len(tokens) == 1


def test_an_upgrade_respects_what_was_enabled_and_a_purge_leaves_no_link(tmp_path):
    run("dpkg", "--install", PACKAGE)
    run("systemctl", "disable", "gpubenchd.service")
    run("systemctl", "enable", "gpubench-health.timer")
    run("dpkg", "--install", newer_package(tmp_path))
    assert enabled("gpubench-health.timer") and not enabled("gpubenchd.service")
    run("dpkg", "--purge", "gpubench")
    assert not list(Path("/etc/systemd").rglob("gpubench*"))


def test_only_the_group_can_run_jobs():
    run("dpkg", "--install", PACKAGE)
    member, stranger = add_user("member", "--groups", "gpubench"), add_user("stranger")
    # This leaves the member a token that the service does not know.
    with listening(*member, "gpubenchd"):
        run_job(*member, "gpubench")
    with service("/usr"):
        assert run_job(*member, "gpubench") == 1
        assert "group gpubench" in run(*stranger, "gpubench", "run", "tour", status=2)
        assert "Job 1 done" in run(*stranger, "gpubench", "show", "1")
        (timer,) = unit_setting("/usr", "gpubench-health.service", "ExecStart")
        assert "nothing in suite health can run" in run(*as_user("gpubench"), timer, status=3)


def test_only_root_and_the_service_can_hold_and_release():
    run("dpkg", "--install", PACKAGE)
    member = add_user("member", "--groups", "gpubench")
    scripts = Path("/usr/share/gpubench/slurm")
    as_slurm = "env", "--ignore-environment", "SLURM_JOB_ID=7"
    with service("/usr"):
        assert run(*as_slurm, scripts / "prolog") == ""
        assert "admin token" in run(*member, "gpubench", "release", "slurm-job-7", status=2)
        assert run(*member, "gpubench", "holds").startswith("slurm-job-7 ")
        assert run(*as_slurm, scripts / "epilog") == ""
        run(*as_user("gpubench"), "gpubench", "hold", "slurm-timer")
        assert run("gpubench", "holds").startswith("slurm-timer ")
        assert "slurm-job-7" not in run("gpubench", "holds")


def verify_units(prefix, status=0):
    units = sorted(Path(prefix, "lib/systemd/system").glob("gpubench*"))
    assert len(units) == 4
    # Without this option, a misspelt key is no failure.
    return run(
        "systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *units, status=status
    )


def test_the_units_are_valid_and_hardened():
    run("dpkg", "--install", PACKAGE)
    assert verify_units("/usr") == ""
    for name in "gpubenchd", "gpubench-health":
        unit = f"/usr/lib/systemd/system/{name}.service"
        run("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
    run("sed", "-i", "s/ProtectHome/ProtectHouse/", unit)
    assert "ProtectHouse" in verify_units("/usr", status=1)


def test_the_tarball_runs_a_job_for_any_user():
    user = add_user("student")
    folder = Path("/run/home/student/moved here")
    unpack_tarball(folder)
    with without_checkout(), listening(*user, folder / "gpubenchd"):
        assert run_job(*user, folder / "gpubench") == 1


def make(folder, *words):
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run(["make", "-s", "-C", folder, *words], env=environment, check=True)


def files_in(folder):
    return {path for path in Path(folder).rglob("*") if path.is_file()}


def test_a_fresh_clone_installs_and_uninstalls(tmp_path):
    clone = tmp_path / "clone"
    Path("/etc/gitconfig").write_text("[safe]\ndirectory = *\n")
    run("git", "clone", "--quiet", ROOT, clone)
    make(clone, f"-j{os.cpu_count()}", "install", "NVCC=", "CFLAGS=-O0")
    assert verify_units("/usr/local") == ""
    run("systemd-sysusers", "gpubench.conf")
    run("systemctl", "enable", "gpubenchd")
    away = clone.rename(tmp_path / "away")
    with without_checkout(), service("/usr/local"):
        assert run_job("gpubench") == 1
    make(away, "uninstall")
    assert not files_in("/run/upper/usr/local")
    assert (STATE / "gpubench.db").exists()


@pytest.mark.parametrize("prefix", ["/usr", "/opt/gpubench/"])
def test_sudo_installs_what_was_built_within_destdir(tmp_path, prefix):
    stage = tmp_path / "a stage"
    built = (BUILD / "gpubenchd").read_bytes()
    words = f"BIN={BUILD}", f"DESTDIR={stage}", f"PREFIX={prefix}", "SUDO_USER=me", "CC=false"
    make(ROOT, "install", *words)
    root = stage / prefix.strip("/")
    assert (root / "bin/gpubenchd").read_bytes() == built
    assert (
        unit_setting(root, "gpubenchd.service", "ExecStart")[0] == f"{Path(prefix)}/bin/gpubenchd"
    )
    (helper,) = unit_setting(root, "gpubenchd.service", "ExecStartPre")
    assert os.access(stage / helper.lstrip("+/"), os.X_OK)
    assert not files_in("/run/upper/usr")
    (root / "bin/other").touch()
    make(ROOT, "uninstall", *words)
    assert files_in(stage) == {root / "bin/other"}
