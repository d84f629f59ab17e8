import contextlib
import signal
import time

import pytest
from cluster import NODES, SCRIPTS, SETTINGS, Cluster
from lab import BUILD, Machine, run, until

GPU_0, GPU_1 = (f"GPU-{x * 8}-{x * 4}-{x * 4}-{x * 4}-{x * 12}" for x in "ab")


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    directory = tmp_path_factory.mktemp("slurm")
    with contextlib.ExitStack() as stack:
        machines = [stack.enter_context(Machine(directory / node)) for node in NODES]
        cluster = stack.enter_context(Cluster(directory, machines))
        cluster.start()
        yield cluster


@pytest.fixture
def cluster(started):
    """Each test starts with every node in service, on the default settings."""
    started.configure()
    ill = [m for m in started.machines.values() if m.health()["status"] in ("failed", "degraded")]
    if ill:
        started.await_checks()
    for node in started.out_of_service():
        started.update(node, "State=RESUME")
    for machine in ill:
        machine.measure("ok")
    (started.directory / "syslog").write_text("")
    return started


def after_checks(cluster, settings):
    cluster.configure(settings)
    cluster.await_checks()
    return cluster.out_of_service()


def test_unknown_and_busy_never_drain(cluster):
    """It comes first, while nothing has been measured."""
    cluster.machines["n1"].measure("unknown", neighbours=1)
    assert after_checks(cluster, "DRAIN=degraded") == {}
    assert "n1: unknown: GPU 0: " in cluster.syslog()


def test_a_fault_is_only_reported_until_draining_is_asked_for(cluster):
    cluster.machines["n2"].fail()
    reason = cluster.machines["n2"].health()["reason"]
    assert after_checks(cluster, "") == {}
    assert f"n2: failed: {reason}\n" in cluster.syslog()
    assert after_checks(cluster, "DRAIN=yes") == {}
    assert "DRAIN must be never, failed or degraded, not 'yes'" in cluster.syslog()


def test_a_fault_drains_only_its_node_and_recovery_undrains_it(cluster):
    for node in "n1", "n3":
        cluster.timer(node)
    cluster.machines["n2"].fail()
    reason = cluster.machines["n2"].health()["reason"]
    job = cluster.start_job("n2", "--gres=gpu:1")

    assert after_checks(cluster, "DRAIN=failed") == {"n2": f"gpubench: {reason}"}
    cluster.end_job(job)
    placed = cluster.run("srun", "-N2", "--gres=gpu:1", "printenv", "SLURMD_NODENAME")
    assert sorted(placed.split()) == ["n1", "n3"]
    assert cluster.syslog().count("n2: drained") == 1

    cluster.timer("n2")
    assert after_checks(cluster, "DRAIN=failed") == {}
    cluster.run("srun", "-N3", "--gres=gpu:2", "true")


def test_degraded_drains_only_if_asked(cluster):
    cluster.machines["n3"].degrade()
    reason = cluster.machines["n3"].health()["reason"]
    assert after_checks(cluster, "DRAIN=failed") == {}
    assert after_checks(cluster, "DRAIN=degraded") == {"n3": f"gpubench: {reason}"}


def test_an_administrators_drain_survives_a_fault_and_a_recovery(cluster):
    for machine in cluster.machines.values():
        machine.fail()
    cluster.update("n1", "State=DRAIN", "Reason=new fans")
    assert set(after_checks(cluster, "DRAIN=failed")) == set(NODES)
    cluster.update("n2", "State=DRAIN", "Reason=ask about gpubench: [first]")
    cluster.update("n3", "State=DOWN", "Reason=gpubench: unplugged")
    theirs = {"n1": "new fans", "n2": "ask about gpubench: [first]", "n3": "gpubench: unplugged"}
    assert after_checks(cluster, "DRAIN=failed") == theirs

    for machine in cluster.machines.values():
        machine.measure("ok")
    assert after_checks(cluster, "DRAIN=failed") == theirs
    assert "DOWN" in cluster.state("n3")


def test_a_node_that_waits_to_reboot_stays_drained(cluster):
    machine = cluster.machines["n1"]
    machine.fail()
    job = cluster.start_job("n1")
    assert set(after_checks(cluster, "DRAIN=failed")) == {"n1"}
    cluster.run("scontrol", "reboot", "ASAP", "n1")
    machine.client("release", f"slurm-job-{job}")
    machine.measure("ok")
    assert set(after_checks(cluster, "DRAIN=failed")) == {"n1"}
    cluster.run("scontrol", "cancel_reboot", "n1")
    cluster.end_job(job)


def test_a_dead_or_silent_daemon_changes_nothing_and_stops_no_job(cluster):
    drained, dead, silent = cluster.machines.values()
    drained.fail()
    before = after_checks(cluster, "DRAIN=degraded")
    assert set(before) == {"n1"}
    drained.stop()
    dead.stop()
    silent.process.send_signal(signal.SIGSTOP)
    try:
        cluster.run("srun", "-w", "n2,n3", "--gres=gpu:1", "true")
        cluster.end_job(cluster.start_job("n2", "--gres=gpu:1"))
        until(lambda: all(f"{node}: unknown: " in cluster.syslog() for node in NODES))
    finally:
        silent.process.send_signal(signal.SIGCONT)
        out_of_service = cluster.out_of_service()
        drained.start()
        dead.start()
    assert out_of_service == before
    assert "n2: gpubench hold slurm-job-" in cluster.syslog()


@pytest.mark.parametrize("settings", ["exit 1", "set -e; if", "GPUBENCH_TOKEN_FILE=/missing"])
def test_bad_settings_stop_no_job(cluster, settings):
    cluster.configure(settings)
    cluster.end_job(cluster.start_job("n1", "--gres=gpu:1"))
    assert cluster.out_of_service() == {}


def measured_gpus(machine):
    job = machine.ask("/v1/jobs?limit=1")["items"][0]
    results = machine.ask(f"/v1/results?job={job['id']}&status=ok")["items"]
    return {result["device"] for result in results}


def test_a_job_holds_its_node_from_before_it_starts_until_it_ends(cluster):
    machine = cluster.machines["n1"]
    machine.measure("ok")
    assert "nvidia0" in machine.open_files()
    job = cluster.start_job("n1", "--gres=gpu:1")
    assert not {"nvidia0", "nvidia1"} & machine.open_files()
    cluster.await_checks()
    assert machine.holds() == {f"slurm-job-{job}": None}
    assert cluster.machines["n2"].holds() == {}

    machine.stop()
    machine.start()
    machine.client("health", "--run", status=None)
    assert measured_gpus(machine) == set()
    with cluster.without_checks():
        cluster.end_job(job)
        assert machine.holds() == {}


@pytest.mark.parametrize("mark", ["entered", "hung"])
def test_the_prolog_clears_a_gpu_within_a_second(tmp_path, mark):
    """The benchmark is in calls that return, or in one that hangs."""

    def prolog_seconds(directory):
        with Machine(directory) as machine:
            machine.steer("hang_in_cuda", int(mark == "hung"))
            machine.client("run", "gemm", "n=8", "variant=cuda_tiled", "sustain=60", "--no-wait")
            until((directory / mark).exists)
            assert "nvidia0" in machine.open_files()
            environment = {
                **machine.client_environment(),
                "SLURM_JOB_ID": "7",
                "SLURMD_NODENAME": "n4",
            }
            start = time.monotonic()
            assert run(SCRIPTS / "prolog", environment=environment) == ""
            seconds = time.monotonic() - start
            assert "nvidia0" not in machine.open_files()
        print(f"granted in {seconds:.2f} s")
        return seconds

    # A busy machine may hold up one try.
    assert any(prolog_seconds(tmp_path / str(attempt)) < 1 for attempt in range(3))


def test_jobs_can_hold_only_their_own_gpus(cluster):
    cluster.configure("HOLD=gpus")
    machine = cluster.machines["n1"]
    first, second = (cluster.start_job("n1", "--gres=gpu:1") for _ in range(2))
    without_gpu = cluster.start_job("n1")
    assert machine.holds() == {f"slurm-job-{first}": [GPU_0], f"slurm-job-{second}": [GPU_1]}
    cluster.end_job(first)

    machine.client("release", f"slurm-job-{second}")
    cluster.timer("n1", status=None)
    assert measured_gpus(machine) == {GPU_0}
    assert machine.holds() == {}
    cluster.end_job(second)
    cluster.end_job(without_gpu)


@pytest.mark.parametrize("node, settings", [("n1", ""), ("n3", "HOLD=gpus")])
def test_the_timer_spares_a_job_whose_hold_was_missed(cluster, node, settings):
    cluster.configure(settings)
    machine = cluster.machines[node]
    job = cluster.start_job(node, "--gres=gpu:1")
    machine.client("release", f"slurm-job-{job}")
    before = machine.ask("/v1/jobs")
    assert "nothing was measured" in cluster.timer(node)
    assert machine.ask("/v1/jobs") == before
    cluster.end_job(job)


def test_the_timer_does_not_measure_if_slurm_does_not_know_the_node(cluster):
    cluster.configure("NODE=n4")
    before = cluster.machines["n1"].ask("/v1/jobs")
    cluster.timer("n1", status=3)
    assert "n4 not found" in cluster.syslog()
    assert cluster.machines["n1"].ask("/v1/jobs") == before


def test_the_timer_just_measures_where_there_is_no_slurm(cluster):
    machine = cluster.machines["n1"]
    programs = cluster.directory / "only-the-client"
    programs.mkdir()
    (programs / "gpubench").symlink_to(BUILD / "gpubench")
    with cluster.without_checks():
        SETTINGS.unlink()
        output = run(
            SCRIPTS / "timer", environment={**machine.client_environment(), "PATH": str(programs)}
        )
        cluster.configure()
    assert output.startswith("OK: 2 GPUs")
    assert measured_gpus(machine) == {GPU_0, GPU_1}


def test_a_hold_that_outlives_its_job_is_released(cluster):
    machine = cluster.machines["n2"]
    machine.client("hold", "maintenance")
    ended, running = (cluster.start_job("n2") for _ in range(2))
    machine.stop()
    cluster.end_job(ended)
    with cluster.without_checks():
        machine.start()
        assert f"slurm-job-{ended}" in machine.holds()
    cluster.await_checks()
    assert set(machine.holds()) == {"maintenance", f"slurm-job-{running}"}
    machine.client("release", "maintenance")
    cluster.end_job(running)
