"""Check a bone map by its results: pose a copy of the rig with its skin, and measure that."""

import graphlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...animation.body import BACK, Body
from ...animation.humanoid_map import (
    LEG,
    SIDES,
    HumanoidMap,
    other_side,
    parent_joint,
    title_of_joint,
)
from ...animation.pose_arrays import PoseArray, transformed
from ...animation.recognition.limbs import EVENNESS, LIKENESS, likeness
from ...animation.skeleton import FORWARD, ROUNDING, UPWARD, Skeleton
from ...animation.sources.posing import rig_pose
from ...animation.stance import is_on_all_fours
from ...core.vectors import Floats
from .control_checks import TRIAL
from .figures import MOST_VERTICES, worn_by
from .performer import Performer
from .scratch_scene import scratch

ON_THE_FLOOR = 0.04
"""In leg lengths, for the skin of the feet."""
FLESH, TORN = 0.15, 0.2
"""In leg lengths. Skin within the first of a bone has been left behind if it ends up further by
the second."""
STRAYS = 0.01
"""The part of a mesh that may be left behind with nothing said, such as a stray vertex."""


def doubts_about(armature: Any, performer: Performer) -> list[str]:
    """What looks wrong with a rig, each as a sentence."""
    if (body := performer.skeleton.humanoid) is None:
        return list(_of_its_constraints(armature))
    knees = ["Its knees bend backwards at rest"] * performer.has_knees_backwards
    return [
        *knees,
        *_of_its_constraints(armature),
        *_of_its_shape(performer.skeleton, body),
        *_of_its_skin(armature, performer, body),
    ]


def _of_its_constraints(armature: Any) -> Iterator[str]:
    """Blender breaks a loop with the last frame's pose, so no frame shows the same twice."""
    needs = graphlib.TopologicalSorter[str]()
    for bone in armature.pose.bones:
        needs.add(bone.name, *(each.name for each in bone.parent_recursive[:1]))
        for each in bone.constraints:
            if (
                each.enabled
                and getattr(each, "target", None) == armature
                and getattr(each, "subtarget", "")
            ):
                count = (each.chain_count or None) if each.type == "IK" else 1
                for moved in [bone, *bone.parent_recursive][:count]:
                    needs.add(moved.name, each.subtarget)
    try:
        needs.prepare()
    except graphlib.CycleError as error:
        first, second = error.args[1][:2]
        yield f'The constraints of "{first}" and "{second}" depend on one another in a loop'


def _of_its_shape(skeleton: Skeleton, body: HumanoidMap) -> Iterator[str]:
    at = {joint: skeleton.rest_at(bone) for joint, bone in body.joints.items()}
    if is_on_all_fours(skeleton, body):
        yield "It stands on all fours, and Traverse's own poses are for two legs"
        return
    for parts in (LEG[:3], ("UpperArm", "LowerArm", "Hand")):
        halves = {
            side + top: (at[side + top] - at[side + end]).length
            for side in SIDES
            for top, end in itertools.pairwise(parts)
        }
        for pair in itertools.combinations(halves, 2):
            shorter, longer = sorted(pair, key=halves.__getitem__)
            is_mirrored = shorter == other_side(longer)
            if likeness(halves[shorter], halves[longer]) < (LIKENESS if is_mirrored else EVENNESS):
                titles = map(title_of_joint, (shorter, longer))
                lengths = f"{halves[shorter]:.2f} m against {halves[longer]:.2f} m"
                yield f"The {' is too short for the '.join(titles)}: {lengths}"
                break
    shoulders = (at["leftUpperArm"] + at["rightUpperArm"]) / 2
    if at["leftUpperArm"].x <= at["rightUpperArm"].x:
        yield "The Left Upper Arm is on the other side from the Left Upper Leg"
    thighs = (at["leftUpperLeg"] + at["rightUpperLeg"]) / 2
    if (gap := (at["hips"] - thighs).length) > skeleton.length(body.legs[0]) * 0.75:
        yield f"The Hips are {gap:.2f} m from the top of the legs"
    if "head" not in at:
        yield "No Head was found"
    elif (at["head"] - shoulders).dot(UPWARD) < -FLESH * skeleton.length(body.legs[0]):
        yield "The Head is below the shoulders"
    elif (gap := (at["head"] - shoulders).length) > shoulders.z / 2:
        yield f"The Head is {gap:.2f} m from the shoulders"
    if any(skeleton.instep(leg).normalized().dot(FORWARD) < -EVENNESS for leg in body.legs):
        yield "The toes point backwards, so left and right may be swapped"


def _of_its_skin(armature: Any, performer: Performer, body: HumanoidMap) -> Iterator[str]:
    skeleton, worn = performer.skeleton, worn_by(armature)
    poses = Body(skeleton, body)
    rigs = PoseArray.at_rest(skeleton), PoseArray(skeleton, rig_pose(poses, TRIAL)[None])
    # Far enough that what does not go with the hips is plainly left behind.
    rigs[1].shift(body.hips, -BACK * poses.leg)
    shown: list[dict[Any, Floats]] = []
    with scratch(armature, worn) as room:
        for rig in rigs:
            rig.move_controls()
            room.bones_in(rig.poses[0], performer.bone_map.switches)
            space = np.array(performer.space, float)
            shown.append({obj: transformed(space, room.vertices_of(obj)[0]) for obj in worn})
    joints, soles = list(body.joints), []
    for obj in worn:
        if obj not in armature.children_recursive:
            yield f'"{obj.name}" is not parented to the rig, and will be left behind'
        standing, posed = (each[obj][:: 1 + len(each[obj]) // MOST_VERTICES] for each in shown)
        if len(standing) and len(standing) == len(posed):
            before, after = map(_distances, (standing, posed), rigs, (body, body))
            is_flesh, nearest = before.min(axis=1) < FLESH * poses.leg, before.argmin(axis=1)
            is_torn = is_flesh & (after.min(axis=1) - before.min(axis=1) > TORN * poses.leg)
            if is_torn.mean() > STRAYS:
                counts = np.bincount(nearest[is_torn])
                others = int(np.count_nonzero(counts > STRAYS * len(standing))) - 1
                place = title_of_joint(joints[counts.argmax()])
                place += f" and {others} more joint{'s' * (others > 1)}" * (others > 0)
                yield f'"{obj.name}" does not follow the bones near the {place}'
            elif count := _count_unmoved(*(each[obj] for each in shown)):
                yield f'"{obj.name}" has no weights on {count} of its vertices, which stay behind'
            is_foot = np.array([joint.endswith(LEG[2:]) for joint in joints])[nearest]
            # A thick sole is far from its bones, but so is a hem that trails under the floor.
            is_sole = is_foot & (is_flesh | (standing[:, 2] > -ON_THE_FLOOR * poses.leg))
            soles += [standing[is_sole, 2].min(initial=np.inf)]
    height = min(soles, default=np.inf)
    if ON_THE_FLOOR * poses.leg < abs(height) < np.inf:
        yield f"Its soles are {abs(height):.2f} m {'over' if height > 0 else 'under'} the floor"


def _count_unmoved(standing: Floats, posed: Floats) -> int:
    """Of a mesh whose other vertices do move."""
    is_unmoved = np.abs(posed - standing).max(axis=1) < ROUNDING
    return int(is_unmoved.sum()) * (not is_unmoved.all())


def _distances(points: Floats, rig: PoseArray, body: HumanoidMap) -> Floats:
    """[points, joints]: to the line from each joint up to the one above it."""
    joints = body.joints
    ends = rig.positions(joints.values())[0]
    starts = rig.positions(joints[parent_joint(joint, joints) or joint] for joint in joints)[0]
    lines, offsets = ends - starts, points[:, None] - starts
    along = (offsets * lines).sum(axis=2) / np.maximum((lines * lines).sum(axis=1), 1e-12)
    return np.asarray(np.linalg.norm(offsets - np.clip(along, 0, 1)[..., None] * lines, axis=2))
