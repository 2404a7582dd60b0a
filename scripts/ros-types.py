#!/usr/bin/python3
"""Generates a package's message, service and dynamic_reconfigure types, with ROS's own generators.

`slcam` has everything in msg/ and srv/. `zivid_camera` has the services of zivid-ros under that
driver's name, and its Config classes, which come from `slcam settings --format json`.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from genpy import generate_initpy, generator

ROOT = Path(__file__).resolve().parents[1]
SEARCH_PATH = {folder.parent.name: [str(folder)] for folder in ROOT.glob("msg/*/msg")}
SEARCH_PATH["slcam"] = [str(ROOT / "msg")]
ZIVID_SERVICES = [
    "CameraInfoModelName",
    "CameraInfoSerialNumber",
    "Capture",
    "Capture2D",
    "CaptureAndSave",
    "CaptureAssistantSuggestSettings",
    "IsConnected",
    "LoadSettings2DFromFile",
    "LoadSettingsFromFile",
]


def share(package: str) -> str:
    import rospkg

    return str(rospkg.RosPack().get_path(package))


def write_python(package: str, definitions: list[Path], folder: Path) -> None:
    for kind, writer in ("msg", generator.MsgGenerator()), ("srv", generator.SrvGenerator()):
        if files := [str(path) for path in definitions if path.suffix == f".{kind}"]:
            if writer.generate_messages(package, files, str(folder / kind), SEARCH_PATH) != 0:
                sys.exit(f"cannot generate {package}.{kind}")
            generate_initpy.write_modules(str(folder / kind))
    (folder / "__init__.py").touch()


def write_headers(package: str, definitions: list[Path], folder: Path) -> None:
    from genmsg import template_tools

    includes = [f"{name}:{folders[0]}" for name, folders in SEARCH_PATH.items()]
    templates = [{f"{kind}.h.template": "@NAME@.h"} for kind in ("msg", "srv")]
    source = share("gencpp")
    for path in definitions:
        template_tools.generate_from_file(str(path), package, str(folder), source, includes, *templates)


def write_config(name: str, parameters: list[dict[str, Any]], python: Path, headers: Path) -> None:
    from dynamic_reconfigure.parameter_generator_catkin import ParameterGenerator

    # The generator takes its folders from the arguments, and writes pages that nobody needs.
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        os.chdir(scratch)
        sys.argv[1:] = [share("dynamic_reconfigure"), scratch, str(headers), str(python)]
        config = ParameterGenerator()
        for it in parameters:
            cast = config.pytype(it["type"])
            limits = [None, None] if cast is bool else [cast(it["min"]), cast(it["max"])]
            words = [config.const(w["name"], "int", w["value"], w["description"]) for w in it["constants"]]
            choices = config.enum(words, it["description"]) if words else ""
            config.add(it["name"], it["type"], 0, it["description"], cast(it["default"]), *limits, choices)
        config.generate("zivid_camera", "zivid_camera", name)
        os.chdir(ROOT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=["slcam", "zivid_camera"])
    parser.add_argument("--python", type=Path, required=True, help="a folder on PYTHONPATH")
    parser.add_argument("--include", type=Path, help="a folder for C++ headers; without it, none are made")
    parser.add_argument("--slcam", default=ROOT / "slcam", help="the program, which zivid_camera needs")
    arguments = parser.parse_args()
    package = arguments.package
    python = arguments.python.resolve() / package
    python.mkdir(parents=True, exist_ok=True)

    if package == "slcam":
        definitions = [*ROOT.glob("msg/*.msg"), *ROOT.glob("srv/*.srv")]
    else:
        definitions = [ROOT / f"srv/{name}.srv" for name in ZIVID_SERVICES]
    write_python(package, definitions, python)
    with tempfile.TemporaryDirectory() as unwanted:
        headers = (arguments.include or Path(unwanted)).resolve() / package
        if arguments.include:
            write_headers(package, definitions, headers)
        if package == "zivid_camera":
            classes = json.loads(subprocess.check_output([arguments.slcam, "settings", "--format", "json"]))
            for name, parameters in classes.items():
                write_config(name, parameters, python, headers)


if __name__ == "__main__":
    main()
