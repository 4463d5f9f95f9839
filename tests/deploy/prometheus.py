"""A real Prometheus, on a clock that runs fast."""

import os
import re
import shutil
import subprocess

import httpx

from tests.deploy.containers import DEPLOY, read_yaml
from tests.support.processes import Process, free_port

SPEED = 15
RULES = [rule for group in read_yaml(DEPLOY / "prometheus/rules.yml")["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def find(program):
    found = shutil.which(
        program, path=os.pathsep.join([str(DEPLOY.parent / ".tools/bin"), *os.get_exec_path()])
    )
    assert found, f"these tests need {program}: run make test, which fetches it"
    return found


def promtool(*arguments, stdin=None):
    done = subprocess.run(
        [find("promtool"), *map(str, arguments)], input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def hurried(text):
    """Divides each interval, window, `for` and threshold in seconds by SPEED, and changes nothing else."""
    text = re.sub(
        r"(\[|for: |_interval: )(\d+)([smhd])\b",
        lambda found: f"{found[1]}{int(found[2]) * _SECONDS[found[3]] * 1000 // SPEED}ms",
        text,
    )
    return re.sub(r"(_seconds\S* > )(\d+)", lambda found: f"{found[1]}{int(found[2]) / SPEED}", text)


class Prometheus(Process):
    def __init__(self, arguments, log):
        self.address = f"127.0.0.1:{free_port()}"
        super().__init__([find("prometheus"), *arguments, f"--web.listen-address={self.address}"], log)
        self.http = httpx.Client(base_url=f"http://{self.address}/api/v1", timeout=60, trust_env=False)

    def is_ready(self):
        return "Server is ready to receive web requests" in self.log.read_text()

    def query(self, expression):
        """Pairs of labels and a value."""
        answer = self.http.get("/query", params={"query": expression}).json()
        assert answer["status"] == "success", (expression, answer)
        return [(each["metric"], float(each["value"][1])) for each in answer["data"]["result"]]

    def by_region(self, expression):
        return {labels["region"]: value for labels, value in self.query(expression)}

    def firing(self, alert):
        """The regions."""
        return set(self.by_region(f'ALERTS{{alertname="{alert}", alertstate="firing"}}'))
