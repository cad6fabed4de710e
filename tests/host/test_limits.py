"""Control groups, as files in a temporary folder, on a machine of 64 cores and 256 GB."""

import os
from types import SimpleNamespace

import psutil
import pytest

from ragctl.config import load_settings
from ragctl.doctor.machine import check_machine
from ragctl.host import cgroups
from ragctl.host.capacity import usable_cores, usable_memory
from ragctl.server.sensors import Sensors

GB = 10**9
V2 = "35 24 0:30 / {root} rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate"
V1 = """\
30 25 0:26 / {root}/unified rw - cgroup2 cgroup2 rw
31 25 0:27 {group} {root}/cpuset ro master:12 - cgroup cgroup rw,cpuset
32 25 0:28 {group} {root}/cpu,cpuacct ro master:13 - cgroup cgroup rw,cpu,cpuacct
33 25 0:29 {group} {root}/memory ro master:14 - cgroup cgroup rw,memory"""
V1_GROUPS = "5:memory:/docker/ab\n4:cpu,cpuacct:/docker/ab\n3:cpuset:/\n1:name=systemd:/other\n0::/other"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 32)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=256 * GB, available=200 * GB))
    monkeypatch.setattr(cgroups, "PROCESS", tmp_path)
    monkeypatch.chdir(tmp_path)

    def machine(groups, mounts, files, mounted_group="/"):
        disk = "24 1 8:1 / / rw - ext4  rw"  # its source is empty
        (tmp_path / "cgroup").write_bytes(f"{groups}\n".encode())
        (tmp_path / "mountinfo").write_bytes(
            f"{disk}\n{mounts}\n".format(root="fs", group=mounted_group).encode()
        )
        for name, content in files.items():
            (tmp_path / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "fs" / name).write_text(f"{content}\n")

    return machine


def test_without_control_groups_the_machine_is_the_limit(machine):
    assert (usable_cores(), usable_memory()) == (32, (256 * GB, 200 * GB))


@pytest.mark.parametrize(
    ("quota", "cores"),
    [
        ("200000 100000", 2),
        ("250000 100000", 3),
        ("1000 100000", 1),
        ("4800000 100000", 32),
        ("max 100000", 32),
    ],
)
def test_a_quota_is_rounded_up_to_whole_cores(machine, quota, cores):
    machine("0::/", V2, {"cpu.max": quota})
    assert usable_cores() == cores


def test_the_tightest_ancestor_binds_and_a_sibling_does_not(machine):
    files = {
        "a.slice/cpu.max": "400000 100000",
        "a.slice/memory.max": 8 * GB,
        "a.slice/memory.current": 7 * GB,
        "a.slice/ragctl.service/cpu.max": "max 100000",
        "a.slice/ragctl.service/memory.max": 4 * GB,
        "a.slice/ragctl.service/memory.current": GB,
        "a.slice/other.service/cpu.max": "100000 100000",
    }
    machine("0::/a.slice/ragctl.service", V2, files)
    assert (usable_cores(), usable_memory()) == (4, (4 * GB, GB))


def test_a_group_outside_the_namespace_is_not_taken_for_the_mounted_one(machine):
    machine("0::/../elsewhere", V2, {"cpu.max": "100000 100000"})
    assert usable_cores() == 32


@pytest.mark.parametrize(
    ("mounted", "folder"), [("/docker/ab", ""), ("/", "docker/ab/")], ids=["container", "host"]
)
@pytest.mark.parametrize(
    ("quota", "limit", "expected"),
    [(100000, 4 * GB, (2, (4 * GB, 3 * GB))), (-1, 9223372036854771712, (32, (256 * GB, 200 * GB)))],
)
def test_version_1(machine, mounted, folder, quota, limit, expected):
    files = {
        f"cpu,cpuacct/{folder}cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{folder}cpu.cfs_period_us": 50000,
        f"memory/{folder}memory.limit_in_bytes": limit,
        f"memory/{folder}memory.usage_in_bytes": 3 * GB,
        f"memory/{folder}memory.stat": f"inactive_file 5\ntotal_inactive_file {GB}\ntotal_active_file {GB}",
    }
    machine(V1_GROUPS, V1, files, mounted)
    assert (usable_cores(), usable_memory()) == expected


def test_the_settings_doctor_and_the_metrics_describe_the_container(machine, tmp_path):
    files = {"memory.max": 2 * GB, "memory.current": 2 * GB, "memory.stat": f"anon {GB}\ninactive_file {GB}"}
    machine("0::/", V2, files | {"cpu.max": "200000 100000"})

    def checks(**flags):
        return {check.subject: check for check in check_machine(load_settings(home=tmp_path, **flags))}

    assert "using 2 of" in checks()["cpu"].detail
    assert (checks()["cpu quota"].verdict, checks(threads=8)["cpu quota"].verdict) == ("ok", "warning")
    assert (checks()["memory"].verdict, checks()["memory"].detail) == ("warning", "1.0 GB free of 2.0 GB")
    gauges = {gauge.name: gauge.samples[0].value for gauge in Sensors().collect()}
    assert gauges["ragctl_memory_available_bytes"] == GB
