"""Capture goes into a library that belongs to the file, and the library says what it covers."""

import re
import shutil
import warnings

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.matching.captures import RATE
from bl_ext.user_default.traverse.addon.animation.matching.coverage import SPEEDS, TURNS
from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.formats import columns, motion
from bl_ext.user_default.traverse.addon.scene.motion import adding, libraries
from bl_ext.user_default.traverse.addon.scene.rigs import fitting
from bl_ext.user_default.traverse.addon.simulation.settings import Settings
from support import captures, scenes
from support import studio as made
from support.baked_motion import on_a_floor
from support.captures import gait, idle, straight, write_bvh
from support.matched import matched
from support.rigs import Capsule
from support.runs import EAST

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]


def add(root, source, **options):
    """Gives what was skipped."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        api.add_motion(root, source, **options)
    return [str(each.message) for each in said]


def names_in(root):
    return sorted(row.name for row in libraries.captures_of(root))


def labels_of(root, name):
    return next(e.analysis.labels for e in libraries.database_of(root).entries if e.name == name)


def size_of(root):
    return root.traverse.rig.leg / made.LEG


def test_a_clean_folder_is_taken_whole_and_once(studio):
    root = Capsule("Mannequin").root
    assert add(root, [studio]) == add(root, [studio / "walk.bvh"]) == []
    assert names_in(root) == sorted(made.TAKES)
    assert not bpy.data.actions


def test_contacts_crouches_and_jumps_are_where_the_formulas_have_them(studio):
    root = Capsule("Mannequin").root
    add(root, [studio])
    for name, stance, is_run in (("brisk", 0.6, False), ("run", 0.3, True)):
        labels = labels_of(root, name)
        assert labels.down.mean() == approx(stance, abs=0.07)
        assert (labels.is_running[RATE:-RATE] == is_run).all()
        assert not labels.jumps
    assert labels_of(root, "creep").is_crouched.all()
    assert not labels_of(root, "walk").is_crouched.any()
    [jump] = labels_of(root, "hop").jumps
    assert np.divide(jump, RATE) == approx((2, 2 + made.FLIGHT), abs=1.01 / RATE)


def spoiled(motion, start, end, other):
    return lambda time: (other if start <= time < end else motion)(time)


def test_each_flaw_is_named_with_its_time_and_the_rest_is_used(tmp_path):
    walk = gait(straight(1.2))

    def jerked(time):
        position, rotations = walk(time)
        return position + Vector((0.3, 0, 0)), rotations

    def upstairs(time):
        position, rotations = walk(time)
        return position + Vector((0, 0, 0.35 * np.clip(time - 3, 0, 2))), rotations

    for name, take in {
        "calibrated": spoiled(idle(), 0, 2, made.t_pose),
        "popped": spoiled(walk, 3.99, 4.02, jerked),
        "dropped": spoiled(idle(), 3, 5, lambda _: idle()(3)),
        "stairs": upstairs,
    }.items():
        write_bvh(tmp_path / f"{name}.bvh", take, 8.3)
    write_bvh(tmp_path / "brief.bvh", walk, 0.3)
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    (tmp_path / "empty.fbx").write_bytes(b"")
    root = Capsule("Mannequin").root
    said = "\n".join(add(root, [tmp_path]))
    for name, flaw, first, last in (
        ("calibrated", "a T-pose", 0, 2),
        ("popped", "a glitch", 4, 4),
        ("dropped", "a frozen pose", 3.1, 4.9),
        ("stairs", "a change of level", 3.5, 4.5),
    ):
        start, end = map(
            float, re.search(f"{name} has {flaw} from (.+?) to (.+?) s", said).groups()
        )
        assert first - 1.2 < start <= first
        assert last <= end < last + 1.2
        is_usable = labels_of(root, name).is_usable
        assert is_usable[-RATE:].all()
        assert not is_usable[int(first * RATE) : int(last * RATE) + 1].any()
    assert all(name in said for name in ("brief is too short", "broken.bvh", "empty.fbx"))
    assert names_in(root) == ["calibrated", "dropped", "popped", "stairs"]


def test_an_armature_s_loop_in_place_is_given_its_travel(tmp_path):
    path = write_bvh(tmp_path / "Loop.bvh", gait(straight(1.3), period=1, in_place=True), 1, 24)
    root, armature = Capsule("Mannequin").root, captures.add_performer(path)
    bpy.ops.traverse.add_motion_actions(armature=armature.name)
    assert add(root, armature) == []
    assert names_in(root) == ["Loop"]
    roots = labels_of(root, "Loop").roots
    assert len(roots) > 4 * RATE
    assert (roots[0, 1] - roots[-1, 1]) * RATE / len(roots) == approx(1.3 / made.LEG, rel=0.03)


def test_a_refusal_or_a_stop_changes_nothing(studio, tmp_path, monkeypatch):
    root = Capsule("Mannequin").root
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    work = adding.add_files(root, [studio], "")
    assert [next(work) for _ in range(3)][-1] == f"Reading go.bvh, 3 of {len(made.TAKES)}"
    work.close()
    monkeypatch.setattr(libraries, "LONGEST", 20)
    for owner, source, why in (
        (root, [studio], "a library's limit"),
        (root, [tmp_path], "broken.bvh cannot be read"),
        (root, [tmp_path / "gone.bvh"], "no such file"),
        (root, [], "at least one"),
        (root, 3, "source"),
        (root, root, "come from an armature"),
        (api.add_character(), [studio], "has no rig"),
    ):
        with pytest.raises(api.TraverseError, match=why):
            api.add_motion(owner, source)
    assert not bpy.data.texts


def test_the_picture_and_the_lacks_follow_the_capture(studio):
    root = Capsule("Mannequin").root
    add(root, [studio / "walk.bvh"])
    coverage, speed = fitting.coverage_of(root), made.WALK * size_of(root)
    column = np.searchsorted(SPEEDS, speed) - 1
    assert (
        coverage.seconds.sum() == approx(coverage.seconds[:, column].sum()) == approx(14, abs=0.4)
    )
    assert coverage.seconds[TURNS >= 30].sum() == approx(2, abs=0.4)  # Its half circle.
    settings = Settings(walk_speed=speed, sprint_speed=made.RUN, crouch_speed=made.CREEP)
    lacks = " ".join(lack.words for lack in coverage.lacks(settings))
    assert "Walk" not in lacks
    assert all(each in lacks for each in ("Sprint", "Crouch", "Starts", "Stops", "Jumps of 1.4 m"))

    add(root, [studio])
    api.fit_motion(root)
    coverage, fitted = fitting.coverage_of(root), root.traverse.settings.read()
    assert (len(coverage.starts), len(coverage.stops), len(coverage.flights)) == (1, 1, 1)
    speeds = fitted.walk_speed, fitted.sprint_speed, fitted.crouch_speed
    assert speeds == approx(np.multiply((made.WALK, made.RUN, made.CREEP), size_of(root)), rel=0.04)
    assert fitted.acceleration == approx(made.PUSH * size_of(root), rel=0.1)
    assert fitted.jump_speed == Settings().jump_speed
    lacks = " ".join(lack.words for lack in coverage.lacks(fitted))
    assert not any(each in lacks for each in ("Walk", "Sprint", "Crouch", "Starts", "Stops"))


def test_a_stop_at_the_very_start_of_a_library_is_fitted_to(tmp_path):
    stopping, braking = gait(made.stop_and_go(made.WALK)), 3 + made.WALK / made.PUSH + 3
    write_bvh(tmp_path / "a stop.bvh", lambda time: stopping(time + braking - 0.1), 3)
    write_bvh(tmp_path / "walk.bvh", gait(straight(made.WALK)), 7)
    add(root := Capsule("Mannequin").root, [tmp_path])
    api.fit_motion(root)
    assert root.traverse.settings.acceleration == approx(made.PUSH * size_of(root), rel=0.15)


def walk_of(body):
    take = scenes.add_take(body.root, (2, EAST), settings={"walk_speed": made.WALK})
    made_take = matched(body, take)
    assert made_take.share_of("capture") > 0.5
    return made_take.motion["leftFoot"]


@pytest.mark.parametrize("how", ["open", "append", "link"])
def test_it_outlives_its_files_and_weighs_less(studio, tmp_path, how):
    body, folder = on_a_floor("Mannequin"), shutil.copytree(studio, tmp_path / "capture")
    bare, full = tmp_path / "bare.blend", tmp_path / "full.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(bare), copy=True, compress=False)
    add(body.root, [folder])
    bpy.ops.wm.save_as_mainfile(filepath=str(full), copy=True, compress=False)
    sources = sum(each.stat().st_size for each in folder.iterdir())
    assert 0 < full.stat().st_size - bare.stat().st_size < sources / 2
    before = walk_of(body)
    shutil.rmtree(folder)
    if how == "open":
        bpy.ops.wm.open_mainfile(filepath=str(full))
        body = Capsule("Mannequin", bpy.data.objects["Character"])
    else:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        with bpy.data.libraries.load(str(full), link=how == "link") as (_, loaded):
            loaded.objects = ["Character"]
        api.share_motion((body := on_a_floor("Mannequin")).root, loaded.objects[0])
    caches.clear_all()
    assert (walk_of(body) == before).all()
    if how == "link":
        with pytest.raises(api.TraverseError, match="is from another file; change it there"):
            api.add_motion(body.root, [studio])


def test_characters_share_one_library_and_can_leave_it(studio):
    first, second = Capsule("Mannequin").root, Capsule("Mannequin").root
    with pytest.raises(api.TraverseError, match="has no motion capture"):
        api.share_motion(second, first)
    add(first, [studio / "walk.bvh"])
    api.share_motion(second, first)
    add(second, [studio / "run.bvh"])
    assert (names_in(first), len(bpy.data.texts)) == (["run", "walk"], 1)
    bpy.context.view_layer.objects.active = first
    first.select_set(True)
    bpy.ops.traverse.share_motion(library="")
    assert (names_in(first), names_in(second)) == ([], ["run", "walk"])


def test_stored_capture_is_within_its_step_and_damage_is_named(studio):
    body = on_a_floor("Mannequin")
    add(body.root, [studio / "run.bvh"])
    [row] = libraries.captures_of(body.root)
    capture, blob = motion.unpack_capture(row["data"]), row["data"]
    hips = [made.TAKES["run"][0](frame / RATE)[0] for frame in range(len(capture))]
    steps = np.linalg.norm(np.diff(capture.poses[:, 0, :3], axis=0), axis=1)
    scale = capture.stance[capture.joints.index("leftUpperLeg"), 0] / 0.09
    assert steps == approx(
        np.linalg.norm(np.diff(hips, axis=0), axis=1) * scale, abs=4 / motion.STEPS
    )
    _, header, found = columns.from_blob(blob, motion.FORMAT)
    for bad, why in ((blob[:99], "damaged"), (columns.to_blob(2, header, found), "newer")):
        del row["data"]
        row["data"] = bad
        caches.clear_all()
        with pytest.raises(api.TraverseError, match=f'"Character Motion".*"run".*{why}'):
            walk_of(body)
