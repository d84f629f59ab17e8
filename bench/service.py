"""A daemon of the benchmark's own, on a free port, with a new database."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Service:
    port: int
    token: str
    folder: Path
    process: int

    def ask(self, path: str, body: Json | None = None, method: str = "POST") -> Json:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(
                "GET" if body is None else method,
                path,
                json.dumps(body) if body else None,
                {"Authorization": f"Bearer {self.token}"},
            )
            response = connection.getresponse()
            answer: Json = json.load(response)
        finally:
            connection.close()
        if response.status >= 400:
            raise NotMeasured(answer["detail"])
        return answer

    def wait(self, job: Json, query: str = "") -> Json:
        """The job once it has ended, in whatever state."""
        while job["state"] in ("queued", "running"):
            job = self.ask(f"/v1/jobs/{job['id']}?wait=60{query}")
        return job

    def run(self, **request: Any) -> list[Json]:
        """The results of a job, every one of which must be verified."""
        job = self.wait(self.ask("/v1/jobs?wait=60", request))
        results: list[Json] = job["results"]
        for result in results:
            if result["status"] != "ok":
                raise NotMeasured(f"{result['variant']} is {result['status']}: {result['reason']}")
        if job["state"] != "done":
            raise NotMeasured(job["error"])
        return results

    def seconds(self, **request: Any) -> float:
        """The median of a job's one result."""
        return float(self.run(**request)[0]["seconds"]["median"])

    def answer_seconds(self, **request: Any) -> float:
        """From sending a job to having read its answer."""
        start = time.perf_counter()
        self.run(**request)
        return time.perf_counter() - start


class NotMeasured(Exception):
    pass


@contextmanager
def serve(programs: Path, *options: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log, token = folder / "log", folder / "token"
        files = ["--db", str(folder / "gpubench.db"), "--token-file", str(token)]
        with log.open("w") as errors:
            daemon = subprocess.Popen(
                [str(programs / "gpubenchd"), "--listen", "127.0.0.1:0", *files, *options],
                stderr=errors,
            )
        try:
            while not (address := re.search(r"127\.0\.0\.1:(\d+)", log.read_text())):
                if daemon.poll() is not None:
                    raise NotMeasured(log.read_text())
                time.sleep(0.01)
            service = Service(int(address[1]), token.read_text().strip(), folder, daemon.pid)
            service.ask("/v1/catalog")
            yield service
        finally:
            daemon.terminate()
            daemon.wait()
