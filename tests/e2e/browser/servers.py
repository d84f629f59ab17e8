"""A real daemon on a loopback port, and a proxy that serves it under a path prefix."""

import contextlib
import http.client
import http.server
import json
import os
import re
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("GPUBENCH_BUILD", "build")
PATIENCE_SECONDS = 60


class Daemon:
    def __init__(self, directory, program="tests/gpubenchd-test", arguments=()):
        self.directory = directory
        self.database = directory / "gpubench.db"
        self.token_file = directory / "token"
        self.port = 0
        self.process = None
        self.command = [BUILD / program, "--db", self.database, "--token-file", self.token_file]
        self.command += arguments
        self.environment = {**os.environ, "GPUBENCH_TEST_DIRECTORY": str(directory)}
        if program.endswith("fake"):
            self.environment["LD_LIBRARY_PATH"] = str(BUILD / "tests/fakes")
            self.environment["CUDA_VISIBLE_DEVICES"] = "0,1"
        else:
            self.environment["CUDA_VISIBLE_DEVICES"] = ""

    def start(self):
        """Starts it, on the port that it had before if it had one."""
        log = self.directory / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*self.command, "--listen", f"127.0.0.1:{self.port}"],
                env=self.environment,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(r"listening on \S+:(\d+).*\n", log.read_text())):
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}/"
        self.token = self.token_file.read_text().strip()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_SECONDS) == 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def ask(self, path, body=None, method=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            headers = {"Authorization": f"Bearer {self.token}"}
            method = method or ("POST" if body else "GET")
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read() or "null")
        assert response.status < 300, answer
        return answer

    def run(self, **request):
        job = self.ask("/v1/jobs?wait=60", request)
        while not job["ended_at"]:
            job = self.ask(f"/v1/jobs/{job['id']}?wait=60")
        return job

    def steer(self, name, value):
        (self.directory / name).write_text(str(value))

    @contextlib.contextmanager
    def stopped_database(self):
        """For planting what no short run gives: years of history, or a known slowdown."""
        self.stop()
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            yield database
        self.start()


class Proxy(http.server.ThreadingHTTPServer):
    """Answers 404 outside its prefix, and 502 in place of the next `answers_to_lose` POSTs."""

    PREFIX = "/lab/node-7/"

    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.upstream = daemon
        self.answers_to_lose = 0
        self.url = f"http://127.0.0.1:{self.server_port}{self.PREFIX}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Forwarder(http.server.BaseHTTPRequestHandler):
    def forward(self):
        if not self.path.startswith(Proxy.PREFIX):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {**self.headers, "X-Forwarded-For": self.client_address[0]}
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream.port)
        with contextlib.closing(upstream):
            upstream.request(self.command, self.path[len(Proxy.PREFIX) - 1 :], body, headers)
            response = upstream.getresponse()
            answer = response.read()
        if self.command == "POST" and self.server.answers_to_lose:
            self.server.answers_to_lose -= 1
            return self.send_error(502)
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass
