"""The daemon against its own /openapi.json."""

import subprocess
import sys

import pytest
import schemathesis
from servers import BUILD, Daemon

QUICK = {"max_seconds": 0.01, "variant": ["cpu_loop", "openblas", "cuda_tiled"]}

# The daemon reads more spellings than a schema can list, and the catalog forbids more values.
UNFIT_CHECKS = "negative_data_rejection,positive_data_acceptance"
HEALTH_MAY_BE_503 = """
[[operations]]
include-path = "/v1/health"
checks.not_a_server_error.expected-statuses = [200, "4xx", 503]
"""


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """With two sweeps and a failed job, and a make-believe GPU if the build has one."""
    programs = ["tests/gpubenchd-fake", "tests/gpubenchd-test"]
    program = next(name for name in programs if (BUILD / name).exists())
    with Daemon(tmp_path_factory.mktemp("daemon"), program, ["--require-token"]) as daemon:
        for _ in range(2):
            job = daemon.run(workload="gemm", n=[8, 16], rounds=2, note="sweep", **QUICK)
            assert job["state"] == "done"
        job = daemon.run(workload="gemm", n=8, variant=["wrong_nan", "cpu_loop"], max_seconds=0.01)
        assert job["state"] == "failed"
        yield daemon


def answer(daemon, method, path, statuses=(200,), **case):
    headers = {"Authorization": f"Bearer {daemon.token}"}
    schema = schemathesis.openapi.from_url(f"{daemon.url}openapi.json", headers=headers)
    operation = schema[path][method]
    response = operation.Case(**case).call(headers=headers)
    assert response.status_code in statuses
    operation.validate_response(response)
    return response.json()


@pytest.mark.parametrize(
    "path, number, query",
    [
        ("/v1/jobs", None, {"limit": 2}),
        ("/v1/jobs/{id}", 1, {}),
        ("/v1/jobs/{id}", 3, {}),
        ("/v1/results", None, {}),
        ("/v1/results/{id}", 1, {}),
        ("/v1/series", None, {}),
        ("/v1/series/{id}/history", 1, {}),
        ("/v1/compare", None, {"a": 1, "b": 2}),
        ("/v1/compare", None, {"a": 1, "b": 3}),
        ("/v1/status", None, {}),
        ("/v1/catalog", None, {}),
    ],
)
def test_real_answers_match_their_schemas(daemon, path, number, query):
    answer(daemon, "GET", path, path_parameters=number and {"id": number}, query=query)


def test_health_and_holds_match_their_schemas(daemon):
    for name, body in [("one", {"ttl_seconds": 60}), ("two", {})]:
        hold = {"path_parameters": {"name": name}, "body": body}
        answer(daemon, "PUT", "/v1/holds/{name}", (200, 202), **hold)
    assert len(answer(daemon, "GET", "/v1/holds")["items"]) == 2
    assert answer(daemon, "GET", "/v1/health", (503,))["status"] == "unknown"


def test_generated_requests_get_the_answers_described(daemon, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(HEALTH_MAY_BE_503)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{daemon.url}openapi.json"]
    command += ["--header", f"Authorization: Bearer {daemon.token}"]
    command += ["--checks", "all", "--exclude-checks", UNFIT_CHECKS, "--max-redirects", "0"]
    command += ["--seed", "1", "--max-examples", "40", "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Test cases:" in run.stdout
    print(run.stdout)
