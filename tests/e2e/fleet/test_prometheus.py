import json
import urllib.parse
import urllib.request

import pytest
from lab import ROOT, Machine, run, serving, until

RULES = ROOT / "integrations/prometheus/alerts.yml"
ADDRESS = "127.0.0.1:9090"


def fetch(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url) as response:
        return response.read().decode()


def query(expression):
    """The labels of each series."""
    answer = fetch(f"http://{ADDRESS}/api/v1/query?query={urllib.parse.quote(expression)}")
    return [series["metric"] for series in json.loads(answer)["data"]["result"]]


def alerts(state):
    return {(a["alertname"], a.get("uuid")) for a in query(f'ALERTS{{alertstate="{state}"}}')}


def check_metrics(machine):
    """Promtool would pass an empty page, and a series that is there twice."""
    page = fetch(f"{machine.url}metrics")
    assert run("promtool", "check", "metrics", input=page) == ""
    series = [line.rsplit(" ", 1)[0] for line in page.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) > 0
    return page


@pytest.fixture
def machine(tmp_path):
    """Scraped as docs/fleet.md says, but more often and without TLS."""
    token = tmp_path / "read.token"
    with Machine(tmp_path / "node", ["--require-token", "--read-token-file", token]) as machine:
        job = {
            "job_name": "gpubench",
            "authorization": {"credentials_file": str(token)},
            "static_configs": [{"targets": [f"127.0.0.1:{machine.port}"]}],
        }
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [job],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
        log = tmp_path / "prometheus.log"
        with serving(
            log,
            "prometheus",
            f"--config.file={tmp_path}/prometheus.yml",
            f"--storage.tsdb.path={tmp_path}/data",
            f"--web.listen-address={ADDRESS}",
        ):
            until(lambda: "Server is ready" in log.read_text())
            yield machine


def test_promtool_passes_the_rules_and_their_tests():
    assert "lint" not in run("promtool", "check", "rules", RULES)
    run("promtool", "test", "rules", RULES.with_name("alerts_test.yml"))


def test_promtool_passes_the_metrics(tmp_path):
    with Machine(tmp_path / "node") as machine:
        check_metrics(machine)
        machine.measure("ok")
        assert "\ngpubench_check_rate{" in check_metrics(machine)
        machine.fail()
        check_metrics(machine)


def test_alerts_follow_a_real_daemon(machine):
    gpus = [gpu["device"] for gpu in machine.health()["gpus"]]
    until(lambda: alerts("pending") == {("GpuHealthStale", gpu) for gpu in gpus})

    machine.measure("ok")
    until(lambda: not query("ALERTS"))
    compared = {series["check"] for series in until(lambda: query("gpubench:check_rate:current"))}
    measured = {series["check"] for series in query("gpubench_check_rate")}
    assert measured - compared == {"h2d transfer", "d2h transfer"}

    machine.fail()
    until(lambda: alerts("firing") == {("GpuFailed", gpus[0])})
    machine.measure("ok")
    until(lambda: not query("ALERTS"))

    machine.stop()
    until(lambda: alerts("pending") == {("GpubenchDown", None)})
    machine.start()
