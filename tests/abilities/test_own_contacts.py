"""A user's move on a body: the manual's kneel, shapes, and contacts that make no sense."""

import dataclasses
import itertools
import math
import re

import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.simulation import registry
from support import scenes
from support.abilities import KNEEL, own, registered
from support.baked_motion import bake, on_a_floor
from support.gait_measures import FPS, length
from support.rigs import Capsule
from support.runs import IDLE

pytestmark = pytest.mark.usefixtures("scene")
[CLIP] = (part for part in KNEEL.parts if isinstance(part, api.ClipType))
ROWS = ((1, IDLE), (2, IDLE, "kneel"), (1, IDLE))
HELD = slice(FPS + 1, 3 * FPS)
HAND = api.LimbContact("right_hand", 1, 3, (0.3, 0, 0))


def kneeling(**changes):
    clip = dataclasses.replace(CLIP, **changes)
    return registered(dataclasses.replace(KNEEL, parts=(*KNEEL.parts[:-1], clip)))


def motion_of(body, **changes):
    with kneeling(**changes):
        return bake(body, *ROWS, settings={"kneel": True}).motion


def drift(path):
    return length(path[HELD] - path[HELD][0]).max()


@pytest.mark.parametrize("name", ["Mannequin", "Rigify"])
def test_the_manual_s_contact_holds_a_hand_still_on_the_ground(name):
    body = on_a_floor(name)
    motion = motion_of(body)
    assert drift(motion["rightHand"]) < 0.002
    assert motion["rightHand"][FPS + 1] == pytest.approx((0.4 * motion.leg, 0, 0.025), abs=0.025)
    assert drift(motion.pelvis) > 0.03
    assert drift(motion_of(body, contacts=None)["rightHand"]) > 0.03


def test_the_manual_s_contact_rides_a_mover():
    floor = scenes.add_floor()
    scenes.key_linear(floor, "location", {1: (0, 0, 0), 1 + 4 * FPS: (0, 2, 0)})
    hand = motion_of(Capsule("Mannequin"))["rightHand"]
    assert drift(hand - np.outer(np.arange(len(hand)) / FPS, (0, 0.5, 0))) < 0.005


@pytest.mark.usefixtures("steady_clock")
def test_the_manual_s_contact_holds_in_play(scene):
    body, hands = on_a_floor("Mannequin"), []
    with kneeling(), timeline.preserve_frame(scene) as guard:
        trace = scenes.add_take(body.root, *ROWS, settings={"kneel": True}).trace
        preview = PlayPreview(guard, body.root, api.load_world())
        for frame in range(HELD.stop):
            preview.show(trace, frame * trace.tick_rate / FPS)
            bpy.context.view_layer.update()
            hands.append(body.armature.matrix_world @ body.armature.pose.bones["hand.R"].head)
    assert drift(np.array(hands)) < 0.02


def test_a_contact_may_be_made_of_any_numbers_and_vectors():
    body = on_a_floor("Mannequin")
    loose = HAND._replace(position=Vector(HAND.position), normal=np.array([0, 0, 5]), pitch=None)
    plain, other = (
        motion_of(body, contacts=lambda *_, each=each: [each])["rightHand"]
        for each in (HAND, loose._replace(start=np.float32(1), direction=[0, -2, 1]))
    )
    assert other == pytest.approx(plain, abs=1e-4)


def test_a_contact_that_is_out_of_reach_leaves_the_body_near_its_capsule():
    far = HAND._replace(position=(90, 0, 0))
    motion = motion_of(on_a_floor("Mannequin"), contacts=lambda *_: [far])
    assert length(motion.pelvis).max() < 2


def test_a_clip_starts_early_and_ends_late():
    body, seen = on_a_floor("Mannequin"), []

    def contacts(poses, frames):
        assert poses.arm < poses.leg < poses.hip_height < poses.shoulder_height
        assert frames[0].sample.state.clip == "stand"
        assert frames[0].first.state.clip == "kneel"
        seen.extend(frames)
        frames.clear()
        return []

    motion = motion_of(body, contacts=contacts, anticipation=0.5, follow_through=0.25)
    first, last = seen[0], seen[-1]
    found = first.early, first.late, first.duration, first.time, last.time
    assert found == pytest.approx((0.5, 0.25, 2, -0.5, 2.25), abs=1.1 / FPS)
    assert motion.pelvis[FPS - 2, 2] < motion.pelvis[0, 2] - motion.leg / 2


def test_a_shape_moves_the_whole_figure_and_may_be_changed_and_given_again():
    shape = api.Shape(advance=0.2, aside=0.1)

    def pose(_poses, playing):
        shape.rise = playing.time / 4
        return shape

    motion = motion_of(on_a_floor("Mannequin"), pose=pose, contacts=None)
    moved = (motion.pelvis[2 * FPS] - motion.pelvis[0]) / motion.leg
    assert moved == pytest.approx((0.2, 0.1, 0.25), abs=0.03)


def refusal(**changes):
    """The bake's error, once it is seen to have left an earlier bake as it was."""

    def data():
        curves = (c for each in bpy.data.actions for c in compat.all_fcurves(each))
        keys = [len(curve.keyframe_points) for curve in curves]
        return list(bpy.data.actions), keys, bpy.context.scene.frame_current

    root = on_a_floor("Mannequin").root
    api.bake(root, scenes.add_take(root, (0.2, IDLE)))
    with kneeling(**changes):
        take, before = scenes.add_take(root, *ROWS, settings={"kneel": True}), data()
        with pytest.raises(api.TraverseError, match=r'ability "studio\.kneel" failed in') as caught:
            api.bake(root, take)
        assert data() == before
    return str(caught.value)


BAD_FIELDS = [
    ({"limb": "right_hnd"}, "right_hnd"),
    ({"limb": 3}, "limb must be a name"),
    ({"start": math.nan}, "start must be a finite number"),
    ({"end": 1e9}, "end must be from"),
    ({"end": 0.5}, "it ends at 0.5 s, before it starts at 1 s"),
    ({"position": (0, 0)}, "position must be a list of 3"),
    ({"position": (0, math.inf, 0)}, "position must be a finite number"),
    ({"position": (500, 0, 0)}, "position is 500 m from the body"),
    ({"normal": (0, 0, 0)}, "normal must not be zero"),
    ({"normal": (0, 0, 1e200)}, "normal must be from"),
    ({"direction": (0, 0, 0)}, "direction must not be zero"),
    ({"normal": (0, 2, 0)}, "is parallel to normal"),
    ({"pitch": 400}, "pitch must be from -90 to 90"),
    ({"mover": None}, "mover must be a name"),
    ({"time": 1e6}, "time must be from"),
    ({"lift": 1e6}, "lift must be from 0 to 10"),
]


@pytest.mark.parametrize("kind", [list, iter], ids=["list", "generator"])
@pytest.mark.parametrize(("fields", "message"), BAD_FIELDS)
def test_a_bad_contact_is_named_and_changes_nothing(fields, message, kind):
    said = refusal(contacts=lambda *_: kind(each for each in (HAND, HAND._replace(**fields))))
    assert re.search(f"contacts: contact 2: .*{message}", said)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"contacts": lambda *_: None}, "it must give a list of LimbContact, not null"),
        ({"contacts": lambda *_: HAND}, "not one by itself"),
        ({"contacts": lambda *_: [tuple(HAND)]}, "contact 1: it must be a LimbContact"),
        ({"contacts": lambda *_: itertools.repeat(HAND)}, "it gives more than"),
        ({"contacts": lambda *_: (1 / n for n in [0])}, "by zero (test_own_contacts.py, line"),
        ({"pose": lambda *_: api.Shape(tilt=math.nan)}, "tilt must be a finite number"),
        ({"pose": lambda *_: api.Shape(rise=1e9)}, "rise must be from -10 to 10"),
    ],
)
def test_a_function_that_gives_the_wrong_thing_is_named_and_changes_nothing(changes, message):
    assert message in refusal(**changes)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"anticipation": -1}, "anticipation must be from 0 to 10"),
        ({"anticipation": "soon"}, "anticipation must be a number"),
        ({"follow_through": math.inf}, "follow_through must be a finite number"),
        ({"follow_through": 1e9}, "follow_through must be from 0 to 10"),
        ({"places_clip": "yes"}, "places_clip must be true or false"),
        ({"contacts": [HAND]}, "contacts must be a function"),
    ],
)
def test_a_bad_clip_is_refused(fields, message):
    with pytest.raises(api.TraverseError, match=rf'the ability "test\.mine": .*{message}'):
        api.register_ability(own(api.ClipType("odd", "", **fields)))
    assert "test.mine" not in registry.installed
