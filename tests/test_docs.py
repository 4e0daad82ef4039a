"""The manual says what the code does."""

import ast
import dataclasses
import inspect
import json
import re
import tomllib
from pathlib import Path

import bpy
import pytest

from bl_ext.user_default import traverse
from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from bl_ext.user_default.traverse.addon.formats import routes, traces
from bl_ext.user_default.traverse.addon.live import findings
from bl_ext.user_default.traverse.addon.play import bindings
from bl_ext.user_default.traverse.addon.scene.role_properties import ITEMS
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from support import reference
from support.abilities import GLIDE
from support.levels import sheet
from support.scenes import add_collection, add_mesh, add_object

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def page(name):
    return (PROJECT / "docs" / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_page_that_is_written_from_the_abilities_is_up_to_date(name):
    assert page(name) == reference.PAGES[name](), "run scripts/pictures.py"


def test_the_python_examples_run(scene):
    demo_course.add_demo_course(scene)
    names = {}
    for example in examples("api.md", "python"):
        exec(example, names)
    assert names["action"].name == "Character Hop"
    assert names["character"].velocity[2] == 8


def calls_in_tables(name):
    """The name and the arguments of each call in the first column of a page's tables."""
    cells = re.findall(r"^\| (`.*?) \|", page(name), re.MULTILINE)
    return [call for cell in cells for call in re.findall(r"`(\w+)\(([^`…]*)\)`", cell)]


def parameters(function):
    found = inspect.signature(function).parameters.values()
    named = (each for each in found if each.name != "self" and each.kind != each.VAR_KEYWORD)
    return [each.replace(annotation=each.empty) for each in named]


def test_each_call_of_the_api_takes_its_arguments_as_the_manual_writes_them():
    calls = calls_in_tables("api.md") + re.findall(r"^`(Character)\((.*)\)`", page("api.md"), re.M)
    assert len(calls) > 35
    for name, arguments in calls:
        real = getattr(api, name, None) or getattr(api.Character, name)
        assert parameters(real) == parameters(eval(f"lambda {arguments}: None")), name


def test_each_part_of_an_ability_takes_the_arguments_that_the_manual_lists():
    """One with = after it is given by name, and the others in that order."""
    calls = [call for call in calls_in_tables("abilities.md") if "context" not in call[1]]
    assert len(calls) > 15
    for name, arguments in calls:
        real = parameters(getattr(api, name, None) or getattr(api.TickContext, name))
        words = re.findall(r"\w+=?", arguments)
        ordered = [word for word in words if not word.endswith("=")]
        assert ordered == [each.name for each in real[: len(ordered)]], name
        inspect.Signature(real).bind(*ordered, **{w[:-1]: 0 for w in words[len(ordered) :]})


def test_the_example_route_passes(scene):
    demo_course.add_demo_course(scene)
    example, questions = examples("files.md", "json")
    assert api.run(json.loads(example)).passed
    bpy.ops.traverse.apply_preset(preset="Action")  # It has far less to search.
    add_object("Coin", collection=add_collection("Coins"), location=(3, 0, 2))
    for name, place, size in (("Exit", 16.5, 0.1), ("Key", 16.5, 3), ("Bounds", 20, 60)):
        add_object(name, location=(place, 0, 0), empty_display_size=size)
    api.set_role(add_mesh("Sea", sheet(-99, 199, -99, 99, -9)), "kill")
    assert api.run(json.loads(questions)).passed


def public(cls):
    return [name for name in vars(cls) if not name.startswith("_")]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("api.md abilities.md", [*(set(api.__all__) - {"World"}), *public(api.Character)]),
        ("abilities.md", [field.name for field in dataclasses.fields(api.Ability)][3:]),
        ("files.md", [*routes.ROUTE_KEYS, *routes.STEP_KEYS, *traces.CSV_COLUMNS]),
        ("movement.md", list(api.Flags.__members__)),
    ],
)
def test_every_public_name_is_in_the_manual(name, words):
    text = "".join(map(page, name.split()))
    assert [word for word in words if not re.search(rf"[`.| ]{word}[`(= ]", text)] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_keys_page_has_every_key():
    rows = page("playing.md").split("| Key | Action |")[1].split("\n\n")[0].splitlines()[2:]
    listed = {word for row in rows for word in re.split("[ ,]+", row.split("|")[1].strip())}
    keys = {
        bindings.key_name(action.keys[0])
        for action in (bindings.STEERING | bindings.CONTROLS).values()
    }
    keys |= set(map(bindings.key_name, bindings.FACING[bindings.FACE].keys))
    assert listed - {"or", "the", "arrows", "held", "Mouse"} == keys | {"Enter", "Esc"}


def test_every_option_of_the_command_is_in_the_manual(capsys):
    for command in ("run", "check", "solve", "reach"):
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
    options = set(re.findall(r"--\w+", capsys.readouterr().out)) - {"--help"}
    assert options == set(re.findall(r"--\w+", page("command-line.md")))


@pytest.fixture(scope="module")
def labels():
    """Patterns for each whole label of the interface. Comments and docstrings are none."""
    names = [
        *tomllib.loads(demo_course.PLAN.read_text("utf-8"))["pieces"],
        *(each[1] for each in ITEMS),
    ]
    patterns = set(map(re.escape, names))
    for file in Path(traverse.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            words = [getattr(part, "value", None) for part in parts]
            if isinstance(words[0] if words else None, str) and words[0][:1].isupper():
                spelt = (re.escape(w.strip('.:" ')) if isinstance(w, str) else ".*" for w in words)
                patterns.add(" ?".join(spelt))
    return patterns


def is_label(name, labels):
    return any(re.fullmatch(pattern, name) for pattern in labels)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_button_that_the_manual_names_exists(path, labels):
    names = re.findall(r"\*\*([A-Z][^*]{3,})\*\*", path.read_text("utf-8"))
    words = {" ".join(name.split()) for name in names} - {GLIDE.label}
    assert [name for name in words if not is_label(name, labels)] == []


def test_a_word_from_a_docstring_or_a_part_of_a_label_is_no_button(labels):
    found = [
        is_label(name, labels)
        for name in ("Add Gym", "Gym Lane", "Add Demo", "Copy the active take")
    ]
    assert found == [True, False, False, False]


@pytest.mark.slow
def test_the_tutorial_s_shot_and_test(scene, tmp_path):
    bpy.ops.traverse.add_demo_course()
    root = scene.objects["Runner"]
    api.bake(root, api.add_take(root, api.simulate({"steps": [{"seconds": 1, "move": [1, 0]}]})))
    scene.frame_set(1)
    root.location = (35.7, 0, 5.4)
    scene.objects["Far Side"].location.x -= 1.5
    scene.traverse.goal = scene.objects["Finish"]
    bpy.ops.traverse.find_route()
    bpy.ops.traverse.bake()
    bpy.ops.traverse.bake_camera(follow=True)
    bpy.ops.traverse.export(filepath=str(tmp_path / "shot.glb"))
    take = api.takes(root)[-1]
    assert f'Use "{take.name}" as a Test' in page("tutorial.md")
    assert take.trace.start.position == pytest.approx((35.7, 0, 5.4))
    bpy.ops.traverse.mark_test()
    verdicts = []
    for _ in range(2):
        bpy.ops.traverse.run_tests()
        verdicts += findings.of(scene).cases
        bpy.ops.mesh.primitive_cube_add(location=take.trace.states[-1].position, size=3)
        bpy.ops.traverse.set_role(role="kill")
        take.item.is_exact = True
    assert [(case.passed, "Cube" in case.message) for case in verdicts] == [
        (True, False),
        (False, True),
    ]
