#!/usr/bin/env python3
"""Run Davenport from a clone, on a machine that has only Python.

    python3 run.py demo      any davenport command, with its arguments
    python3 run.py test      the tests, with pytest's arguments

It uses uv from PATH, or else installs uv into .tools/. Everything else goes into .venv/.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
UV = "uv>=0.14,<0.15"


def find_uv() -> str:
    scripts = TOOLS / ("Scripts" if os.name == "nt" else "bin")
    if found := shutil.which("uv") or shutil.which("uv", path=scripts):
        return found
    print(f"Installing uv into {TOOLS}", file=sys.stderr)
    venv.create(TOOLS, with_pip=True, symlinks=os.name != "nt")
    # Not to stdout, which belongs to the protocol when the command is `serve`.
    install = [scripts / "python", "-m", "pip", "install", "--quiet", UV]
    subprocess.run(install, stdout=sys.stderr, check=True)
    return str(scripts / "uv")


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    run = [find_uv(), "run", "--project", str(ROOT)]
    if arguments[0] == "test":
        return subprocess.call([*run, "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([*run, "davenport", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
