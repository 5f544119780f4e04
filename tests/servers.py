"""Servers that a test starts on loopback, and stops."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=86400
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(ready, log):
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


@contextmanager
def daemon(command, log, env=None):
    with log.open("a") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | (env or {}))
    try:
        yield
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def slurm(folder):
    """Run a cluster of one node, with no accounting, and yield the environment that reaches it. Needs root."""
    log, env = folder / "log", {"SLURM_CONF": str(folder / "slurm.conf")}
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(
        SLURM_CONF.format(host=host, folder=folder, controller_port=free_port(), node_port=free_port())
    )
    # Within a job, Snakemake clears every SLURM_ variable before it calls srun.
    (folder / "srun").write_text(f'#!/bin/sh\nSLURM_CONF="{folder}/slurm.conf" exec {shutil.which("srun")} "$@"\n')
    (folder / "srun").chmod(0o755)
    env["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    files = {"socket": "munge.socket", "key-file": "munge.key", "pid-file": "munge.pid", "seed-file": "munge.seed"}
    munge = ["munged", "--foreground", "--force", *(f"--{option}={folder / name}" for option, name in files.items())]

    def idle():
        return "idle" in subprocess.run(["sinfo"], env=os.environ | env, capture_output=True, text=True).stdout

    with ExitStack() as stack:
        stack.enter_context(daemon(munge, log))
        wait_until((folder / "munge.socket").exists, log)
        for name in ("slurmctld", "slurmd"):
            stack.enter_context(daemon([name, "-D"], log, env))
        wait_until(idle, log)
        stack.callback(subprocess.run, ["scancel", "--partition=all"], env=os.environ | env)
        yield env


@contextmanager
def s3(folder):
    """Run an S3-compatible server, and yield its address."""
    port, log = free_port(), folder / "s3.log"
    with daemon(["moto_server", "--host", "127.0.0.1", "--port", str(port)], log):
        wait_until(lambda: "Running on" in log.read_text(), log)
        yield f"http://127.0.0.1:{port}"
