"""Install railcast as a user would, with no extras and outside the checkout, and run every job.

First from a wheel, then from this repository's git URL.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
JOBS = ("delay", "freight", "loadings", "occupancy", "choice")
NEED_AN_EXTRA = {
    "serve": ["serve", "railcast-demo/delay.model"],
    "deep": ["freight", "fit", "railcast-demo/trips.csv", "--model", "xdeepfm", "-o", "deep.model"],
    "cluster": ["delay", "backtest", "railcast-demo/runs.csv", "--cluster", "tcp://127.0.0.1:8786"],
}


def check(folder: Path) -> None:
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(program: str, *words: object, code: int = 0) -> str:
        command = [str(word) for word in (programs / program, *words)]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=1800)
        if done.returncode != code:
            sys.exit(f"{' '.join(command)} exited with {done.returncode}, not {code}:\n{done.stderr[-3000:]}")
        return done.stdout + done.stderr

    def expect(words: str, said: str) -> None:
        if words not in said:
            sys.exit(f"expected '{words}' in:\n{said}")

    run("pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    run("pip", "install", "--constraint", ROOT / "requirements.lock", *folder.glob("*.whl"))
    for job in JOBS:
        expect(f"{job}-report.html", run("railcast", "demo", job))
    for extra, words in NEED_AN_EXTRA.items():
        expect(f"[{extra}]", run("railcast", *words, code=2))

    run("pip", "install", "--no-deps", "--force-reinstall", f"git+{ROOT.as_uri()}")
    expect("模拟数据", run("railcast", "demo", "--lang", "zh"))
    print("Installed from a wheel and from git: every demo ran, and each missing extra was named.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
