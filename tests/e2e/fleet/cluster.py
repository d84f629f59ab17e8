"""A Slurm cluster of three nodes on loopback, set up as docs/fleet.md says."""

import contextlib
import os
import re
import shlex
from pathlib import Path

from lab import ENVIRONMENT, PLUGINS, ROOT, UNPACKED, run, serving, until

SCRIPTS = ROOT / "integrations/slurm"
SETTINGS = Path("/etc/default/gpubench-slurm")
NODES = ("n1", "n2", "n3")

CONFIGURATION = """
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
PluginDir={plugins}
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdSpoolDir={directory}/spool-%n
SlurmdPidFile={directory}/slurmd-%n.pid
SlurmdParameters=config_overrides
RebootProgram=/bin/true
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
GresTypes=gpu
NodeName=n[1-2] NodeHostname=localhost CoresPerSocket=4 Port=[17001-17002] Gres=gpu:standin:2
NodeName=n3 NodeHostname=localhost CoresPerSocket=4 Port=17003 Gres=gpu:2
PartitionName=gpu Nodes=n[1-3] Default=YES State=UP

HealthCheckProgram={directory}/counted-health-check
# At 1, the checks crowd out the ping that a node needs after a drain.
HealthCheckInterval=2
Prolog={scripts}/prolog
Epilog={scripts}/epilog
PrologFlags=Alloc
"""

# Slurm says which GPUs of a node are in use only if they have a type, as n3's do not.
GPUS = """
NodeName=n[1-2] Name=gpu Type=standin File=/dev/full
NodeName=n[1-2] Name=gpu Type=standin File=/dev/zero
NodeName=n3 Name=gpu File=/dev/full
NodeName=n3 Name=gpu File=/dev/zero
"""

COUNTED_HEALTH_CHECK = """#!/bin/sh
[ -e {directory}/paused ] && exit
echo >>{directory}/started-$SLURMD_NODENAME
{scripts}/health-check
echo >>{directory}/ended-$SLURMD_NODENAME
"""

LOGGER = """#!/bin/sh
/usr/bin/logger --no-act --socket-errors=off --socket {directory}/none "$@" 2>>{directory}/syslog
"""


class Cluster(contextlib.ExitStack):
    def __init__(self, directory, machines):
        super().__init__()
        self.directory = directory
        self.machines = dict(zip(NODES, machines))
        self.environment = {**ENVIRONMENT, "SLURM_CONF": f"{directory}/slurm.conf"}
        self.environment["PATH"] = f"{directory}:{ENVIRONMENT['PATH']}"

    def write(self, name, text, mode=0o644):
        path = self.directory / name
        path.write_text(text.format(directory=self.directory, scripts=SCRIPTS, plugins=PLUGINS))
        path.chmod(mode)

    def serve(self, name, *command):
        log = self.directory / f"{name}.log"
        self.enter_context(serving(log, *command, environment=self.environment))

    def start(self):
        self.write("slurm.conf", CONFIGURATION)
        self.write("gres.conf", GPUS)
        self.write("counted-health-check", COUNTED_HEALTH_CHECK, 0o755)
        self.write("logger", LOGGER, 0o755)
        self.write("munge.key", os.urandom(32).hex(), 0o600)
        self.configure()
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={self.directory}/munge.{end}" for option, end in files.items()]
        # Without --force it insists on a folder that every user can enter.
        self.serve("munged", "munged", "--foreground", "--force", *options)
        until((self.directory / "munge.pid").exists)
        self.serve("slurmctld", "slurmctld", "-D", "-c")
        for node in NODES:
            self.serve(node, "slurmd", "-D", "-N", node, "-d", UNPACKED / "sbin/slurmstepd")
        until(lambda: self.run("sinfo", "-h", "-o", "%D %T", status=None) == "3 idle")

    def configure(self, more=""):
        """The nodes share a host and so a file, in which each finds its own daemon."""
        lines = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        for node, machine in self.machines.items():
            access = f"GPUBENCH_URL={machine.url} GPUBENCH_TOKEN_FILE={machine.token_file}"
            lines.append(f'if [ "$NODE" = {node} ]; then {access}; fi')
        draft = SETTINGS.with_suffix(".new")
        draft.write_text("\n".join([*lines, more, ""]))
        draft.replace(SETTINGS)

    def run(self, *command, **options):
        return run(*command, environment=self.environment, cwd=self.directory, **options)

    def update(self, node, *fields):
        self.run("scontrol", "update", f"NodeName={node}", *fields)

    def out_of_service(self):
        """The reason of each node that is drained or down."""
        listing = self.run("sinfo", "-h", "-N", "--states=drain,down", "-o", "%N %E")
        return dict(line.split(" ", 1) for line in listing.splitlines())

    def state(self, node):
        return re.search(r"State=(\S+)", self.run("scontrol", "show", "node", node))[1]

    def count(self, name):
        path = self.directory / name
        return path.stat().st_size if path.exists() else 0

    def await_checks(self):
        """Returns once Slurm has, on every node, begun and ended a check since the call."""
        begun = {node: self.count(f"started-{node}") for node in NODES}
        until(lambda: all(self.count(f"ended-{node}") > begun[node] for node in NODES))

    @contextlib.contextmanager
    def without_checks(self):
        (self.directory / "paused").touch()
        try:
            until(
                lambda: all(self.count(f"ended-{n}") == self.count(f"started-{n}") for n in NODES)
            )
            yield
        finally:
            (self.directory / "paused").unlink()

    def syslog(self):
        path = self.directory / "syslog"
        return path.read_text() if path.exists() else ""

    def timer(self, node, status=0):
        return self.run("env", f"SLURMD_NODENAME={node}", SCRIPTS / "timer", status=status)

    def start_job(self, node, *options):
        """Gives the id of a job that is running, and that succeeds at end_job()."""
        script = "touch began-$SLURM_JOB_ID; until [ -e end-$SLURM_JOB_ID ]; do sleep 0.1; done"
        job = self.run("sbatch", "--parsable", "-w", node, *options, "--wrap", script)
        until((self.directory / f"began-{job}").exists)
        return job

    def end_job(self, job):
        (self.directory / f"end-{job}").touch()
        until(lambda: not self.run("squeue", "-h", "-j", job))
        record = self.run("scontrol", "show", "job", job)
        assert "JobState=COMPLETED" in record and "Restarts=0" in record, record
