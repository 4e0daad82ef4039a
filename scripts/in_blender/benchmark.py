"""Arguments: pytest's folder, a scratch folder, `prepare` or `measure`, and the parts."""

import importlib
import json
import os
import platform
import sys
from pathlib import Path

import bpy

pytest_folder, scratch, stage, *names = sys.argv[sys.argv.index("--") + 1 :]
HERE, folder = Path(__file__).resolve().parent, Path(scratch)
sys.path += [str(HERE), str(HERE.parents[1] / "tests"), pytest_folder]
parts = [importlib.import_module(f"benchmarks.{name}") for name in names]

if stage == "prepare":
    jobs = {name: job.for_jolt(folder) for part in parts for name, job in part.jobs().items()}
    (folder / "jobs.json").write_text(json.dumps(jobs))
else:
    versions = f"Blender {bpy.app.version_string}, Python {platform.python_version()}"
    print(f"\n{versions}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for part in parts:
        print("", *part.measure(folder), sep="\n", flush=True)
