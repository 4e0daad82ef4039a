"""What is installed, and what it leaves behind."""

import ast
import re
from pathlib import Path
from urllib.parse import unquote

import bpy
import demo
import pytest

from bl_ext.user_default import traverse
from bl_ext.user_default.traverse.addon.scene import manual
from support.scenes import add_floor, blender
from tooling.blender import Blender

ASK_FOR_A_PAD = """
from bl_ext.user_default.traverse.addon.play.gamepad import Gamepad
from bl_ext.user_default.traverse.panels import preferences

class Layout:
    def label(self, text, icon):
        print(text)

pad = Gamepad()
assert (pad.open(), pad.poll()) == ("", [])
preferences._gamepad(Layout())
"""
CYCLES = """
import addon_utils, bpy
NAME = "bl_ext.user_default.traverse"

def marks():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    return (
        sum(len(each) for each in handlers if isinstance(each, list)),
        sum("traverse" in item.idname for keymap in keymaps for item in keymap.keymap_items),
        sum(name.startswith("TRAVERSE") for name in dir(bpy.types)),
        sum("traverse" in kind.bl_rna.properties for kind in (bpy.types.Object, bpy.types.Scene)),
    )

first = marks()
addon_utils.disable(NAME, default_set=True)
off = marks()
for _ in range(50):
    addon_utils.enable(NAME, default_set=True)
    assert marks() == first, (marks(), first)
    addon_utils.disable(NAME, default_set=True)
    assert marks() == off, (marks(), off)
print("left", off[1:], "of", min(first) > 0)
"""


def test_the_package_holds_only_what_runs_and_its_manual():
    folder = Path(traverse.__file__).parent
    files = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    assert {
        path.name
        for path in files
        if not path.with_suffix(".py").exists() and {"docs", "wheels"}.isdisjoint(path.parts)
    } == {
        "LICENSE",
        "blender_manifest.toml",
        "demo_route.json",
        "gaits.toml",
    }
    assert {p.relative_to(folder).parts[0] for p in files if p.suffix == ".py"} == {
        "__init__.py",
        "addon",
        "operators",
        "panels",
    }
    assert (manual.MANUAL / "tutorial.md").is_file()


@pytest.mark.slow
def test_enabling_and_disabling_leaves_nothing_behind():
    done = blender("--background", "--python-expr", CYCLES)
    assert "left (0, 0, 0) of True" in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_a_level_s_scripts_run_only_if_blender_is_told_to_allow_them(scene, tmp_path):
    add_floor()
    script = bpy.data.texts.new("greeting.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    level, route = tmp_path / "level.blend", tmp_path / "route.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(level))
    route.write_text('{"steps": []}')
    for options in ([], ["--enable-autoexec"]):
        done = blender(*options, "--command", "traverse", "run", level, route)
        assert done.returncode == 0
        assert (tmp_path / "ran").exists() == bool(options)


@pytest.mark.slow
def test_the_demo_plays_itself_with_no_display(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER", bpy.app.binary_path)
    monkeypatch.setattr(demo, "has_display", lambda: False)
    monkeypatch.setattr(demo, "BUILD", tmp_path)
    assert demo.main() == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "demo.blend"))
    assert bpy.data.objects["Runner"].animation_data.action


@pytest.mark.slow
def test_the_plain_build_works_and_says_that_it_reads_no_gamepad(tmp_path):
    ours = Blender([bpy.app.binary_path], bpy.app.version)
    ours.install(tmp_path)
    (script := tmp_path / "ask.py").write_text(ASK_FOR_A_PAD)
    with (tmp_path / "log").open("wb") as log:
        assert ours.script(tmp_path, script, output=log) == 0
    assert "This build reads no gamepad" in (tmp_path / "log").read_text()


def test_the_manual_opens_as_web_pages_whose_links_and_pictures_are_all_there():
    folder, targets = manual.write_pages().parent, []
    for page in folder.glob("*.html"):
        text = page.read_text("utf-8")
        prose = re.sub(r"<(pre|code)>.*?</\1>", "", text, flags=re.DOTALL)
        assert not re.findall(r"`|\*\*|\]\(|^[#|]|^- ", prose, re.MULTILINE), page.name
        targets += [(page, link) for link in re.findall(r'(?:href|src)="(?!http)([^"]*)', text)]
    assert len(targets) > 100
    for page, link in targets:
        name, _, anchor = link.partition("#")
        found = (folder / unquote(name).removeprefix("file://") if name else page).read_bytes()
        assert not anchor or f'id="{anchor}"'.encode() in found, link


def test_the_scripts_import_only_what_there_is():
    """They are not run with the tests, so nothing else would notice a name that has moved."""
    for path in (Path(__file__).parents[1] / "scripts").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(
                ("bl_", "support")
            ):
                exec(ast.unparse(node), {})
