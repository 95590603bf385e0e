"""Set railcast up in .venv, from the lock file, and run it. Needs only Python 3.11 or later.

python run.py demo     any railcast command
python run.py test     the tests; further words go to pytest
python run.py lint     ruff, mypy and the import rule
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    """Install the package with these extras, unless that was done for the present lock file."""
    lock = ROOT / "requirements.lock"
    wanted = hashlib.sha256(lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extras}"
    if stamp.exists() and stamp.read_text(encoding="ascii") == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if code := subprocess.call([*pip, "--constraint", lock, "--editable", f"{ROOT}[{extras}]"], stdout=sys.stderr):
        sys.exit(code)
    stamp.write_text(wanted, encoding="ascii")


def main(words: list[str]) -> int:
    if words[:1] == ["test"]:
        install("dev")
        return subprocess.call([PROGRAMS / "python", "-m", "pytest", "-q", "-n", "auto", *words[1:]], cwd=ROOT)
    if words == ["lint"]:
        install("dev")
        checks = (
            ["ruff", "check", "."],
            ["ruff", "format", "--check", "."],
            ["mypy"],
            ["mypy", "--platform", "win32"],
            ["lint-imports"],
        )
        return max(subprocess.call([PROGRAMS / program, *rest], cwd=ROOT) for program, *rest in checks)
    install("serve")
    return subprocess.call([PROGRAMS / "python", "-m", "railcast", *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
