"""Cut a shot: key a body by hand, go on from a frame, and measure its joins as Blender has them."""

import bpy
import numpy as np
from mathutils import Matrix

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.body import Body
from bl_ext.user_default.traverse.addon.animation.sources.posing import rig_pose
from bl_ext.user_default.traverse.addon.animation.sources.shapes import Foot, Hand, Shape
from bl_ext.user_default.traverse.addon.directing import holds
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.bake import bodies, planning, sections
from bl_ext.user_default.traverse.addon.scene.bake.runs import Run
from bl_ext.user_default.traverse.addon.scene.directing import applying, solving
from bl_ext.user_default.traverse.addon.scene.rigs import binding, pose_rows
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_object, add_take, curves_of, key_linear, keys_of, steps

STANDING = Shape()
CROUCHED = Shape((Foot(0.2, out=0.12), Foot(-0.15, out=0.12)), (Hand(0.6, -0.6),) * 2, 0.4, lean=35)
WAVING = Shape(hands=(Hand(0.2, 0.8, 0.4), Hand()))
WAIT_THEN_JUMP = (1, EAST), (1, IDLE), (1, EAST), (0.5, EAST, "jump"), (1.5, EAST)
WAITING, HOLD = 42, 12
"""A frame on which that stands still, and the frames that a note adds there."""


def key_shapes(body, shapes):
    """On the rig's active action, and only on the channels that are not at rest in all of them."""
    rig, performer = body.armature, binding.performer_of(body.root)
    posed = Body(performer.skeleton, performer.skeleton.humanoid)
    poses = {frame: rig_pose(posed, shape) for frame, shape in shapes.items()}
    for frame, pose in poses.items():
        pose_rows.show(rig, pose, performer.bone_map.switches)
        for bone in rig.pose.bones:
            if np.abs(np.subtract(bone.matrix_basis, Matrix())).max() > 1e-4 or frame != min(poses):
                for name in list(pose_rows.parts_of(bone))[:2]:
                    bone.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)


def take_from(root, frame, *rows, **route):
    """That goes on from how the character is on a frame, as Play does."""
    route = api.route_from(root, frame) | {"steps": steps(*rows), **route}
    return api.add_take(root, api.simulate(route))


def last_frame(take):
    return int(np.ceil(take.trace.frame + take.trace.duration * 24 - 1e-6))


def joints(body, frames):
    """[frames, joints, 3], in the world."""
    return body.paths(list(api.bone_map(body.root).values()), frames).astype(float)


def jolts(points):
    """For each frame but the first and last: the most that any point's step changes there."""
    return (
        np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).reshape(len(points) - 2, -1).max(axis=1)
    )


def skated(body, frames, floor):
    """The metres that the toes move in plan, from one frame on the floor to the next."""
    toes = body.paths(body.toes, frames)
    is_down = toes[..., 2] < floor + 0.006
    return (
        np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=2) * is_down[1:] * is_down[:-1]
    ).sum()


def performance_of(root, take, tolerance=None):
    """What a bake of it alone would key."""
    scene = bpy.context.scene
    run = Run.of(take, scene.render.fps)
    plan = planning.plan_root(root, run, planning.Options.of(scene, tolerance), {})
    return bodies.performance_of(root, run, plan)


def frames_of(block, path, index=0):
    return keys_of(curves_of(block.animation_data.action)[path, index])[:, 0].tolist()


def add_camera(frames):
    camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    key_linear(camera, "location", {frame: (frame, 0, 0) for frame in frames})
    for frame in frames:
        bpy.context.scene.timeline_markers.new("Cut", frame=frame).camera = camera
    return camera


def two_takes(root):
    api.bake(root, first := add_take(root, *WAIT_THEN_JUMP))
    api.bake(root, second := take_from(root, last_frame(first), (1, NORTH, "crouch"), (1, IDLE)))
    return first, second


def hold_in_the_window(take, frame=WAITING):
    plan = holds.pause(solving.source_of(take), frame, HOLD)
    return applying.apply(take, solving.solve(take, plan))


def baked_frames(root):
    return [(each.first, each.last) for each in sections.in_use(root)]


def drag_keys(objects, retiming, of="", snap=round):
    """As the Dope Sheet does: a handle goes with its key, unless the keys are scaled."""
    for player in (obj.animation_data for obj in objects):
        strips = [strip for track in player.nla_tracks for strip in track.strips]
        for action in filter(None, (player.action, *(strip.action for strip in strips))):
            for curve in (each for each in compat.all_fcurves(action) if of in each.data_path):
                for key in curve.keyframe_points:
                    frame, scale = key.co.x, retiming(1001) - retiming(1000)
                    for point in (key.handle_left, key.handle_right, key.co):
                        point.x = snap(retiming(frame)) + (point.x - frame) * scale
                curve.update()
        for strip in strips:  # As leaving tweak mode does.
            first, last = strip.action.frame_range
            strip.action_frame_end, strip.action_frame_start = last, first
            strip.frame_start_ui = first
    bpy.context.scene.frame_set(1)
