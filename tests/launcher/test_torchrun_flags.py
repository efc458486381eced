"""Command lines that were written for torchrun."""
import os

import pytest

from launching import reports

IGNORED = ["--monitor_interval 0.1", "--start_method spawn", "--role trainer",
           "--event_log_handler null", "--local_addr 127.0.0.1", "--numa_binding node",
           "--signals_to_handle SIGTERM,SIGUSR1", "--virtual_local_rank", "--redirects 0:1,1:2",
           "--tee 3", "--local_ranks_filter 0,1", "--duplicate_stdout_filters a,b",
           "--duplicate_stderr_filters a", "--logs_specs default"]


def plan(site, flags, **settings):
    return set(site.start("--dry_run", *flags.split(), "true", **settings).succeeds().lines)


@pytest.mark.parametrize("command, variables, ranks", [
    ("--nproc_per_node=auto --backend=cuda true", {}, 3),
    ("--nproc_per_node=auto --backend=auto true", {}, 3),
    ("--nproc_per_node=auto true", {"EASIER_BACKEND": "cuda"}, 3),
    ("--nproc_per_node=auto true --backend=cuda", {}, 3),
    ("--nproc_per_node=auto true --backend cuda", {"EASIER_BACKEND": "cpu"}, 3),
    ("--nproc_per_node=auto --backend=cuda true --backend=cpu", {}, 1),
    ("--nproc_per_node=auto true", {}, 1),
    ("--nproc_per_node=auto --backend=hip true", {"HIP_VISIBLE_DEVICES": "-1"}, 1),
    ("--nproc-per-node=cpu --backend=cuda true", {}, 1),
])
def test_auto_counts_what_the_back_end_uses(site, bin_dir, command, variables, ranks):
    """On one core and three of NVIDIA's GPUs."""
    job = site.spawn("taskset", "-c", min(os.sched_getaffinity(0)), site.easierrun, "--dry_run",
                     *command.split(),
                     env={"LD_LIBRARY_PATH": str(bin_dir.parent / "lib/three_gpus"), **variables})
    assert f"ranks on this node: {ranks}" in job.succeeds().lines


@pytest.mark.parametrize("flags, lines", [
    ("--nnodes=1:1 --no-python", {"nodes: 1"}),
    ("--nnodes 3:3", {"nodes: 3"}),
    ("--nnodes=1 --rdzv-backend=c10d --rdzv-endpoint=localhost:0", {"nodes: 1"}),
    ("--nnodes=2 --rdzv_endpoint=127.0.0.9:1234 --master_addr=127.0.0.8 --node_rank=1",
     {"master: 127.0.0.9:1234", "this node: 1"}),
    ("--nnodes=2 --rdzv_endpoint=localhost --master_port=99", {"master: localhost:99"}),
    ("--nnodes=2 --rdzv_backend=c10d --rdzv_endpoint=localhost:99 --node_rank=0",
     {"this node: numbered on arrival"}),
])
def test_flags_are_translated(site, flags, lines):
    assert lines <= plan(site, flags)


def test_nodes_meet_at_the_endpoint(site):
    nodes = [site.start("--nnodes=2:2", "--rdzv-backend=c10d", "--rdzv-id=7",
                        f"--rdzv-endpoint=127.0.0.1:{site.port}", "printenv", "RANK")
             for _ in range(2)]
    assert sorted(node.succeeds().lines for node in nodes) == [["0"], ["1"]]


def test_nodes_of_two_jobs_do_not_mix(site):
    for node in [site.node(rank, f"--rdzv_id=job{rank}", "true") for rank in (0, 1)]:
        node.fails(1, "--rdzv_id", "job0", "job1")


def test_the_configuration_sets_the_timeout(site):
    job = site.node(0, "--rdzv_conf=read_timeout=60, join_timeout=1", "true")
    assert job.status == 1
    assert "ignoring read_timeout in --rdzv_conf" in job.errors and "after 1 s" in job.errors


def test_the_shutdown_timeout_ends_a_stubborn_rank(site):
    job = site.start("--shutdown-timeout=0", "sh", "-c",
                     "trap '' TERM; echo up; sleep 20; echo survived").wait_for_lines(1)
    job.process.terminate()
    assert (job.status, job.lines) == (143, ["up"])


@pytest.mark.parametrize("spell", [
    str, lambda flag: flag.replace("_", "-").replace(" ", "=")], ids=["underscores", "hyphens"])
def test_flags_without_an_effect_say_why(site, spell):
    job = site.start(*" ".join(map(spell, IGNORED)).split(), site.probe).succeeds()
    assert job.lines == reports([0], 1, 1)
    assert [line.split(": ")[1] for line in job.errors.splitlines()] == [
        "ignoring " + flag.split()[0] for flag in IGNORED]


def test_short_flags(site):
    job = site.start("-r3", "-t", "0:1", "echo", "-t").succeeds()
    assert job.lines == ["-t"]
    assert "ignoring --redirects" in job.errors and "ignoring --tee" in job.errors


@pytest.mark.parametrize("flags, phrase", [
    ("--nnodes=1:4", "cannot grow or shrink"),
    ("--nnodes=0:0", "--nnodes"),
    ("--nproc_per_node=xpu", "auto, cpu, gpu"),
    ("-m --no-python", "only one of"),
    ("--module --run-path", "only one of"),
    ("--print-completion=zsh", "no completion"),
    ("--rdzv_backend=etcd", "no other service"),
    ("--rdzv_endpoint=localhost:http", "HOST:PORT"),
    ("--rdzv_endpoint=localhost:65536", "HOST:PORT"),
    ("--rdzv_endpoint=:29400", "HOST:PORT"),
    ("--nnodes=2 --rdzv_endpoint=localhost:0", "any free port"),
    ("--nnodes=2 --rdzv_endpoint=[::1]:29400", "IPv4"),
    ("--rdzv_conf=timeout", "KEY=VALUE"),
    ("--rdzv_conf=timeout=soon", "seconds"),
])
def test_refusals_say_why(site, flags, phrase):
    site.start("--dry_run", *flags.split(), "true").fails(2, phrase)


@pytest.mark.parametrize("command, line", [
    ("{script} -m", "/bin/echo -u {script} -m"),
    ("-m package.module -m", "/bin/echo -u -m package.module -m"),
    ("--run-path /bin/true", "/bin/echo -u /bin/true"),
])
def test_python_runs_scripts_and_modules(site, tmp_path, command, line):
    script = tmp_path / "app.py"
    script.touch(mode=0o644)
    job = site.start("--dry_run", *command.format(script=script).split(),
                     env={"PYTHON_EXEC": "/bin/echo"})
    assert "each rank: " + line.format(script=script) in job.succeeds().lines


@pytest.mark.parametrize("command", ["{script}", "app.py", "--no-python {script}"])
def test_an_executable_script_runs_by_itself(site, tmp_path, command):
    script = tmp_path / "tools/app.py"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\necho under its own shell\n")
    script.chmod(0o755)
    job = site.start(*command.format(script=script).split(),
                     env={"PATH": f"{script.parent}:{os.environ['PATH']}"})
    assert "under its own shell" in job.succeeds().lines


def test_a_missing_script_is_named_once(site):
    site.start("--nproc_per_node=2", "absent.py").fails(127, "cannot run absent.py")
