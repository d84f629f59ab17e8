"""The build with dependencies that are older than the installed ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from servers import ROOT, Daemon

INSTALLED_NVCC = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
INSTALLED_TOOLKIT = INSTALLED_NVCC.parents[1]


def run_make(directory: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        ["make", "-C", ROOT, f"-j{os.cpu_count()}", f"BUILD={directory}/build", *arguments],
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )


def get_build_errors(directory: Path, *arguments: str) -> str:
    """Returns the standard error of a build that must fail before it compiles anything."""
    result = run_make(directory, *arguments)
    assert result.returncode != 0
    assert not list(directory.rglob("*.o"))
    return result.stderr


def write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def create_toolkit(directory: Path) -> Path:
    """Returns the nvcc of a toolkit without headers. Like that of CUDA 11, it rejects sm_90a."""
    nvcc = directory / "bin/nvcc"
    write_file(
        nvcc,
        "#!/bin/sh\n"
        'case "$*" in *_90a*) echo "Unsupported gpu architecture" >&2; exit 1;; esac\n'
        f'exec {INSTALLED_NVCC} "$@"\n',
    )
    nvcc.chmod(0o755)
    (directory / "lib64").symlink_to(INSTALLED_TOOLKIT / "lib64")
    return nvcc


@pytest.mark.parametrize(
    ("header", "macros", "found", "minimum"),
    [
        ("features.h", {"__GLIBC__": 2, "__GLIBC_MINOR__": 31}, "glibc 2.31", "2.34"),
        ("features.h", {"__GNUC__": 9, "__GNUC_MINOR__": 4}, "GCC 9.4", "10"),
        ("sqlite3.h", {"SQLITE_VERSION": '"3.36.0"'}, "SQLite 3.36.0", "3.37"),
        ("microhttpd.h", {"MHD_VERSION": "0x00097200"}, "libmicrohttpd 0.9.72", "0.9.74"),
        ("cjson/cJSON.h", {"CJSON_VERSION_PATCH": 9}, "cJSON 1.7.9", "1.7.13"),
        ("curl/curlver.h", {"LIBCURL_VERSION": '"7.61.1"'}, "libcurl 7.61.1", "7.66"),
    ],
)
def test_an_old_dependency_is_refused_by_version(
    tmp_path: Path, header: str, macros: "dict[str, object]", found: str, minimum: str
) -> None:
    overrides = "".join(f"#undef {name}\n#define {name} {macros[name]}\n" for name in macros)
    write_file(tmp_path / header, f"#include_next <{header}>\n{overrides}")
    errors = get_build_errors(tmp_path, "NVCC=", f"CPPFLAGS=-I{tmp_path}")
    assert f"{found} is too old, and version {minimum} or newer is required: install " in errors
    assert errors.count("is required") == 1


def test_an_old_or_missing_chart_library_is_refused(tmp_path: Path) -> None:
    arguments = "NVCC=", f"CHART_JS={tmp_path}/chart.js"
    assert "Chart.js was not found, and version 3.7" in get_build_errors(tmp_path, *arguments)
    write_file(tmp_path / "chart.js", "/*!\n * Chart.js v2.9.4\n */\n")
    assert "Chart.js 2.9.4 is too old, and version 3.7" in get_build_errors(tmp_path, *arguments)


def test_an_old_toolkit_is_refused_with_the_command_that_installs_one(tmp_path: Path) -> None:
    nvcc = create_toolkit(tmp_path)
    write_file(tmp_path / "include/cuda_runtime_api.h", "#define CUDART_VERSION  11050\n")
    errors = get_build_errors(tmp_path, f"NVCC={nvcc}")
    assert "The CUDA Toolkit 11.5 is too old, and version 11.8 or newer is required" in errors
    assert "apt-get install cuda-toolkit-1" in errors


def copy_cuda_11_headers(destination: Path) -> None:
    """Those of cuBLAS and cuFFT, and the types that they share, are the installed toolkit's."""
    packages = (ROOT / ".deps/cuda-11.8/nvidia").glob("*/include")
    for source in packages:
        shutil.copytree(source, destination, dirs_exist_ok=True)
    for pattern in "cublas*.h", "cufft*.h", "library_types.h":
        for header in (INSTALLED_TOOLKIT / "include").glob(pattern):
            shutil.copy(header, destination)


def test_cuda_11_8_builds_all_but_cuda_split(tmp_path: Path) -> None:
    nvcc = create_toolkit(tmp_path)
    copy_cuda_11_headers(tmp_path / "include")
    options = f"NVCC={nvcc}", "CUDA_ARCHS=90", "CFLAGS=-O0", "WERROR=1"
    result = run_make(tmp_path, *options, f"{tmp_path}/build/gpubenchd", "fake-gpu")
    assert result.returncode == 0, result.stderr
    assert "Building without cuda_split" in result.stdout

    daemon = Daemon(tmp_path, f"{tmp_path}/build/tests/gpubenchd-fake")
    daemon.environment["LD_LIBRARY_PATH"] = f"{tmp_path}/build/tests/fakes"
    with daemon:
        workloads = {
            workload["name"]: workload for workload in daemon.ask("/v1/catalog")["workloads"]
        }
        variants = {variant["name"]: variant for variant in workloads["gemm"]["variants"]}
        job = daemon.run(workload="gemm", n=8, variant="cuda_tiled", max_seconds=0.01)
    assert not variants["cuda_split"]["available"]
    assert (
        "CUDA 12.0 or newer, but gpubench was built with CUDA 11.8; rebuild"
        in variants["cuda_split"]["reason"]
    )
    assert [result["status"] for result in job["results"]] == ["ok"]
