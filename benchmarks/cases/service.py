"""Each served verb over HTTP, on the inputs of that job's own cases. The peak memory shown is the server's."""

import re
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

import httpx
from harness import Case

VERBS = {"delay": "predict", "freight": "predict", "loadings": "forecast", "occupancy": "predict", "choice": "predict"}
PARAMETERS = ("--at", "--horizon", "--holidays")


@contextmanager
def served(*words):
    """`railcast serve WORDS` on loopback, as a client and the server's process."""
    command = [sys.executable, "-m", "railcast", "serve", *map(str, words), "--port", "0", "--max-body", "1024", "-q"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            while not (address := re.search(r"http://[\d.:]+", line := process.stderr.readline())):
                if not line or line.startswith("Error"):
                    raise RuntimeError(f"the service did not start: {line}")
            with httpx.Client(base_url=address[0], timeout=600, trust_env=False) as client:
                yield client, process
        finally:
            process.kill()


def cases(size, folder):
    for job, verb in VERBS.items():
        (own := folder / job).mkdir()
        case = _first_with_verb(job, verb, size, own)
        words = [str(word) for word in case.words[2:]]
        models, file = (words[:1], words[1]) if verb == "predict" else ([], words[0])
        query = {name[2:]: words[words.index(name) + 1] for name in PARAMETERS if name in words} | {"format": "csv"}
        with served(*models, "--db", own / "service.db") as (client, server):
            request = partial(_post, client, f"/v1/{job}/{verb}", query, Path(file).read_bytes())
            # A service is long-lived, so its first answer, which imports the job, is not the one timed.
            request()
            yield Case(case.name, case.rows, request=request, server=server.pid)


def _first_with_verb(job, verb, size, folder):
    """The job's first case of this verb that HTTP can ask for, with its model fitted."""
    fits = {}
    for case in import_module(f"cases.{job}").cases(size, folder):
        words = [str(word) for word in case.words or ()]
        if words[1:2] == ["fit"]:
            fits[words[words.index("-o") + 1]] = words
        if words[1:2] == [verb] and "--at-file" not in words:
            if words[2] in fits:
                subprocess.run([sys.executable, "-m", "railcast", *fits[words[2]]], check=True, capture_output=True)
            return case
    raise RuntimeError(f"cases/{job}.py has no {verb} case")


def _post(client, path, query, content):
    return client.post(path, params=query, content=content).raise_for_status().content
