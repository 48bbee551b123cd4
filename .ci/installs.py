"""Installs the last commit in each way that the docs name, outside the checkout, and uses it.

Run it with `uv run python .ci/installs.py`. The tools are called on the demo's servers.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from davenport_demo.stage import stage

ROOT = Path(__file__).resolve().parents[1]
GIT_URL = f"git+{ROOT.as_uri()}"
UV = os.environ["UV"]
PYTHON = ("-p", (ROOT / ".python-version").read_text().strip())

# For each extra: the package that must import whole with nothing else, and a tool that uses it.
EXTRAS = {
    "mail": ("davenport_mail", "mail_find"),
    "calendar": ("davenport_calendar", "calendar_list_events"),
    "contacts": ("davenport_contacts", "contacts_list"),
    "passwords": ("davenport_passwords", "passwords_list"),
    "documents": ("davenport_mail.documents", ""),
    "recall": ("davenport_mail.recall", ""),
    "hosted": ("davenport_hosted", ""),
    "demo": ("davenport_demo", ""),
}
IMPORT_WHOLE = """
import importlib, pathlib, sys
name, *others = sys.argv[1:]
folder = pathlib.Path(importlib.import_module(name).__file__).parent
for file in folder.rglob("*.py"):
    module = ".".join([name, *file.relative_to(folder).with_suffix("").parts])
    if not module.startswith(tuple(others)) and not module.endswith(("__main__", ".env")):
        importlib.import_module(module.removesuffix(".__init__"))
"""
RENDER = "from davenport.confirm.pages import Pages; print(Pages().notice('Title', 'Text').body)"


@dataclass(frozen=True)
class Place:
    """A folder with nothing of the checkout in it or on its paths."""

    folder: Path
    env: dict[str, str]

    def inside(self, name: str) -> Place:
        (folder := self.folder / name).mkdir()
        return replace(self, folder=folder, env=self.env | {"DAVENPORT_HOME": str(folder / "home")})

    def run(self, *command: object, code: int = 0) -> str:
        words = list(map(str, command))
        ended = subprocess.run(words, cwd=self.folder, env=self.env, capture_output=True, text=True)
        check(ended.returncode == code, f"{words}:\n{ended.stdout}{ended.stderr}")
        return ended.stderr if code else ended.stdout

    def lists(self, *davenport: object, tool: str) -> None:
        result = json.loads(self.run(*davenport, "call", tool, "--json"))
        check(result["count"] > 0, f"{tool} found nothing")

    def venv(self) -> Path:
        self.run(UV, "venv", "--python", sys.executable, "venv")
        return self.folder / "venv" / "bin"


def check(holds: bool, problem: str) -> None:
    if not holds:
        sys.exit(problem)


def the_wheel_with_each_extra(place: Place, source: Path, wheel: Path) -> None:
    packed = set(zipfile.ZipFile(wheel).namelist())
    for folder in source.glob("packages/*/src"):
        files = {
            path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
        }
        check(files <= packed, f"The wheel lacks {files - packed}")

    scripts = place.venv()
    python, davenport = scripts / "python", scripts / "davenport"
    install = (UV, "pip", "install", "--exact", "--python", python)
    place.run(*install, wheel)
    place.run(python, "-c", IMPORT_WHOLE, "davenport")
    check("Title" in place.run(python, "-c", RENDER), "The pages do not render")
    status = json.loads(place.run(davenport, "call", "status", "--json"))
    check("failed_to_load" not in status, f"With no extra: {status}")
    errors = {service["service"]: service.get("error", "") for service in status["services"]}
    errors["demo"] = place.run(davenport, "demo", code=1)
    for extra in ("mail", "calendar", "contacts", "demo"):
        check(f"`{extra}` extra" in errors[extra], f"{extra} is not named: {errors[extra]}")

    for extra, (package, tool) in EXTRAS.items():
        place.run(*install, f"{wheel}[{extra}]")
        others = [other for other, _ in EXTRAS.values() if other.startswith(f"{package}.")]
        place.run(python, "-c", IMPORT_WHOLE, package, *others)
        if tool:
            place.lists(davenport, tool=tool)
    # The first write runs the migrations.
    created = place.run(davenport, "call", "contacts_create", '{"formatted_name": "Ida"}', "--json")
    check(json.loads(created)["status"] == "done", created)


def pip_from_git(place: Place) -> None:
    scripts = place.venv()
    place.run(UV, "pip", "install", "--python", scripts / "python", "pip")
    place.run(scripts / "pip", "install", "--no-compile", f"davenport-mcp[mail] @ {GIT_URL}")
    place.lists(scripts / "davenport", tool="mail_find")


def uv_tool_install_and_uvx(place: Place) -> None:
    folders = {"UV_TOOL_DIR": place.folder / "tools", "UV_TOOL_BIN_DIR": place.folder / "bin"}
    place.env.update({name: str(folder) for name, folder in folders.items()})
    uvx = (
        UV,
        "tool",
        "run",
        *PYTHON,
        "--from",
        f"davenport-mcp[calendar] @ {GIT_URL}",
        "davenport",
    )
    place.lists(*uvx, tool="calendar_list_events")
    check("uv tool install" in place.run(*uvx, "install", "cursor", "--print", code=1), "uvx")
    place.run(UV, "tool", "install", *PYTHON, f"davenport-mcp[contacts] @ {GIT_URL}")
    place.lists(place.folder / "bin" / "davenport", tool="contacts_list")
    place.run(place.folder / "bin" / "davenport-contacts", "--help")


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, stage() as settings:
        # The locked versions, so that a new release elsewhere cannot fail this check.
        pins = re.findall(r"^(\S+==[^\\\n]+)", (ROOT / "requirements.lock").read_text(), re.M)
        (constraints := Path(folder, "constraints.txt")).write_text("\n".join(pins))
        ours = ("DAVENPORT_", "PYTHONPATH", "VIRTUAL_ENV")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        env |= dict.fromkeys(("UV_CONSTRAINT", "PIP_CONSTRAINT"), str(constraints))
        env |= settings | {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
        place, source = Place(Path(folder), env), Path(folder, "source")
        place.run(shutil.which("git"), "clone", "--quiet", ROOT, source)
        # The wheel is built from the source archive, which checks that too.
        place.run(UV, "build", "--out-dir", "dist", source)
        [wheel] = place.folder.glob("dist/*.whl")
        with ThreadPoolExecutor(2) as pool:
            checks = [
                pool.submit(the_wheel_with_each_extra, place.inside("wheel"), source, wheel),
                pool.submit(pip_from_git, place.inside("pip")),
                pool.submit(uv_tool_install_and_uvx, place.inside("uv")),
            ]
            for each in checks:
                each.result()
    print(f"Every way of installing works ({time.monotonic() - started:.0f} s).")


if __name__ == "__main__":
    main()
