"""Run pytest where Blender is a Python module. The arguments are those of run_pytest.py."""

import importlib
import os
import runpy
import sys
from pathlib import Path

import bpy

print(f"\nTesting in the official Blender {bpy.app.version_string}", flush=True)
# It can be imported only after bpy.
importlib.import_module("addon_utils").enable("bl_ext.user_default.traverse", default_set=True)
try:
    runpy.run_path(str(Path(__file__).with_name("run_pytest.py")))
except SystemExit as ended:
    # 4.2 crashes as it shuts down after any add-on has had a gizmo or a command, or with Rigify.
    sys.stdout.flush()
    os._exit(ended.code)
