"""What other systems do differently, acted out on this one."""

import ast
import io
import os
import sys
import tempfile
from pathlib import Path

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core import files
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support.runs import EAST
from support.scenes import add_floor, add_take

SCRIPTS = Path(__file__).parents[1] / "scripts"


class Console(io.TextIOBase):
    """As on Windows, it can be written to only while its descriptor is still the console."""

    def __init__(self, number):
        self._number, self._console = number, os.fstat(number)

    def write(self, text):
        self.flush()
        return len(text)

    def flush(self):
        if not os.path.samestat(os.fstat(self._number), self._console):
            raise OSError("[WinError 1] Incorrect function")

    def close(self):
        pass


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_an_export_and_an_import_work_with_a_windows_console(scene, tmp_path, monkeypatch, suffix):
    add_floor()
    take, path = add_take(api.add_character(), (0.2, EAST)), tmp_path / f"shot{suffix}"
    with monkeypatch.context() as patched:
        patched.setattr(sys, "stdout", Console(1))
        patched.setattr(sys, "stderr", Console(2))
        api.export(take.character, take, path)
        level_files.open_level(path)
        print("Still usable")
    assert "Character Capsule" in bpy.context.scene.objects


def test_a_forbidden_folder_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def deny(path, *_arguments, **_options):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", deny)
    monkeypatch.setattr(tempfile, "_get_candidate_names", None)
    with pytest.raises(api.TraverseError, match="Access is denied"):
        files.write_all({tmp_path / "out.json": files.json_writer({})})
    assert len(tries) == 1


@pytest.mark.parametrize("held", ["a.json", "b.csv", "c.json"])
def test_if_one_output_is_open_elsewhere_none_is_replaced(tmp_path, monkeypatch, held):
    names = ["a.json", "new.json", "b.csv", "c.json"]
    for name in set(names) - {"new.json"}:
        (tmp_path / name).write_text("old")
    replace = os.replace

    def unless_open(source, target):
        if held in (Path(source).name, Path(target).name):
            raise PermissionError(13, "It is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", unless_open)
    with pytest.raises(api.TraverseError, match=f"{held}: cannot be written"):
        files.write_all({tmp_path / name: files.json_writer({}) for name in names})
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == dict.fromkeys(set(names) - {"new.json"}, "old")


@pytest.mark.parametrize(
    "path", [*SCRIPTS.glob("*.py"), *SCRIPTS.glob("tooling/*.py")], ids=lambda path: path.name
)
def test_the_scripts_use_nothing_that_python_3_9_lacks(path):
    tree = ast.parse(path.read_text("utf-8"), feature_version=(3, 9))
    nodes = list(ast.walk(tree))
    is_deferred = any(getattr(node, "module", "") == "__future__" for node in nodes)
    hints = [getattr(node, name, None) for node in nodes for name in ("annotation", "returns")]
    unions = [n for hint in filter(None, hints) for n in ast.walk(hint) if isinstance(n, ast.BitOr)]
    assert is_deferred or not unions
    assert not [node for node in nodes if isinstance(node, ast.keyword) and node.arg == "strict"]
