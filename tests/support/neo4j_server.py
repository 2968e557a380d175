"""A real Neo4j Community server on loopback, with a temporary store.

Run as a module to start one for trying things by hand.
"""

import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import neo4j

from tests.support.certificates import Authority

VERSION = os.environ.get("TEST_NEO4J_VERSION", "5.26.30")
LAUNCHER = Path(__file__).parent / "neo4j"
BUILD = Path(__file__).parents[2] / "build"
START_SECONDS = 180
SHORT_LIVED = (
    # For a few minutes of small queries, Java's optimising compiler costs more than it saves.
    "-XX:TieredStopAtLevel=1",
    # Without that compiler Java keeps only 48 MB for compiled code, which Neo4j's planner nearly fills.
    "-XX:ReservedCodeCacheSize=240m",
    # The planner makes much garbage, so a heap that is ready for it saves collections and page faults.
    *("-XX:+UseSerialGC", "-Xms1g", "-Xmn700m", "-XX:+UseTransparentHugePages"),
    # Huge pages are Linux's alone.
    "-XX:+IgnoreUnrecognizedVMOptions",
    # Checking the bytecode of Neo4j's own classes only slows the start.
    *("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def java():
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", "java")) if home else "java"


def classpath():
    listing = BUILD / f"neo4j-{VERSION}.classpath"
    if not listing.exists() or not all(
        Path(jar).exists() for jar in listing.read_text("utf-8").split(os.pathsep)
    ):
        BUILD.mkdir(exist_ok=True)
        options = [f"-Dneo4j.version={VERSION}", f"-Dmdep.outputFile={listing}"]
        subprocess.run(["mvn", "-q", "-B", "dependency:build-classpath", *options], cwd=LAUNCHER, check=True)
    return listing.read_text("utf-8")


class Neo4jServer:
    user = "neo4j"

    def __init__(self, home, settings=None, java_options=()):
        self._java_options = ["-Xmx3g", *java_options]
        self.home = Path(home)
        self.port = free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.password = secrets.token_hex(8)
        self.process = None
        self.driver = None
        self.authority = Authority(self.home / "certificates")
        certificate, key = self.authority.issue("bolt")
        self._settings = {
            "server.bolt.tls_level": "OPTIONAL",
            "dbms.ssl.policy.bolt.enabled": "true",
            "dbms.ssl.policy.bolt.base_directory": self.authority.folder.as_posix(),
            "dbms.ssl.policy.bolt.public_certificate": certificate.name,
            "dbms.ssl.policy.bolt.private_key": key.name,
            "dbms.ssl.policy.bolt.client_auth": "NONE",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
            "server.http.enabled": "false",
            "server.https.enabled": "false",
            "dbms.security.auth_enabled": "true",
            "dbms.security.auth_max_failed_attempts": "0",
            "dbms.usage_report.enabled": "false",
            "server.memory.pagecache.size": "256m",
            "db.tx_log.preallocate": "false",
        }
        if not VERSION.startswith("5."):
            # The current line otherwise announces itself on the local network.
            self._settings["dbms.fleet_manager.enabled"] = "false"
            self._settings["server.fleet_discovery.enabled"] = "false"
            # Cypher 5 is tested on the older line.
            self._settings["db.query.default_language"] = "CYPHER_25"
        self._settings |= settings or {}

    def start(self):
        first_start = not (self.home / "data").exists()
        (self.home / "neo4j.conf").write_text(
            "".join(f"{k}={v}\n" for k, v in self._settings.items()), "utf-8"
        )
        log = self.home / "server.log"
        command = [java(), *self._java_options, "-cp", classpath(), LAUNCHER / "Server.java", self.home]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while "ready" not in log.read_text("utf-8").split("\n"):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Neo4j {VERSION} did not start:\n{log.read_text('utf-8')}")
            time.sleep(0.1)
        if first_start:
            self._set_password()
        self.driver = neo4j.GraphDatabase.driver(self.uri, auth=(self.user, self.password))
        return self

    def _set_password(self):
        with neo4j.GraphDatabase.driver(self.uri, auth=(self.user, "neo4j")) as driver:
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
            driver.execute_query(change, new=self.password, database_="system")

    def run(self, cypher, **parameters):
        return self.driver.execute_query(cypher, parameters).records

    def clear(self):
        self.run("MATCH (n) DETACH DELETE n")

    @contextmanager
    def read_only(self):
        self._set_read_only(True)
        try:
            yield
        finally:
            self._set_read_only(False)

    def _set_read_only(self, wanted):
        log = self.home / "server.log"
        done, deadline = log.read_text("utf-8").count("switched"), time.monotonic() + 30
        self.process.stdin.write(f"{wanted}\n".encode())
        self.process.stdin.flush()
        while log.read_text("utf-8").count("switched") == done:
            assert time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.01)

    def kill(self):
        if self.driver:
            self.driver.close()
        self.process.kill()
        self.process.stdin.close()
        self.process.wait()


def serve_until_interrupted():
    with tempfile.TemporaryDirectory() as home:
        server = Neo4jServer(home).start()
        try:
            print(f"Neo4j {VERSION} is up, with an empty temporary store. In another terminal:\n")
            print(f"  export NEO4J_USERNAME={server.user} NEO4J_PASSWORD={server.password}")
            print(f"  .venv/bin/engramscope import {server.uri} resources/demo.jsonl")
            print(f"  .venv/bin/engramscope {server.uri}\n")
            print("Ctrl+C stops the server and deletes the store.", flush=True)
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            server.process.wait()
        except KeyboardInterrupt:
            pass
        finally:
            server.kill()


if __name__ == "__main__":
    serve_until_interrupted()
