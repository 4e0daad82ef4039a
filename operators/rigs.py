"""Bind a rig, edit its clips, and fit the character to it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import CollectionProperty, EnumProperty, StringProperty

from ..addon.animation.humanoid_map import JOINTS, title_of_joint
from ..addon.core.errors import TraverseError, unknown
from ..addon.core.work import Work
from ..addon.scene.bake import actions
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.enums import title_of
from ..addon.scene.properties import CLIP_ITEMS, character_data
from ..addon.scene.rigs import binding, bone_maps, borrowing, clip_files, fitting, mannequin
from .base import CharacterOperator, LocalCharacterOperator, Result
from .files import FileOperator
from .long_work import LongOperator


class UnriggedOperator(LocalCharacterOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if binding.rig_of(characters.active_character(context)):
            raise TraverseError("unbind the present rig first")


class RigOperator(CharacterOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        binding.required_rig(characters.active_character(context))


class TRAVERSE_OT_bind_rig(UnriggedOperator):
    """Make an armature the character's body, and guess which of its actions are which clips"""

    bl_idname = "traverse.bind_rig"
    bl_label = "Bind Rig"

    if TYPE_CHECKING:
        armature: str
    else:
        armature: StringProperty(name="Armature", options={"SKIP_SAVE"})

    def run(self, context: Context) -> str:
        root, free = characters.active_character(context), binding.free_armatures(context)
        named = [obj for obj in free if self.armature in ("", obj.name)]
        if not free:
            raise TraverseError("the scene has no armature to bind")
        if not named:
            raise unknown("armature", self.armature, (obj.name for obj in free))
        clips = binding.bind(root, named[0])
        characters.select(context, root)
        for problem in binding.problems_of(root):
            self.report({"WARNING"}, problem)
        return f'Bound "{named[0].name}", and found {len(clips)} of its clips'


class TRAVERSE_OT_add_mannequin(UnriggedOperator):
    """Give the character the built-in mannequin as its body"""

    bl_idname = "traverse.add_mannequin"
    bl_label = "Use the Mannequin"

    def run(self, context: Context) -> None:
        mannequin.add_mannequin(characters.active_character(context))


class TRAVERSE_OT_unbind_rig(LocalCharacterOperator):
    """Put the rig back as it was before it was bound. Baked strips that you have edited are kept"""

    bl_idname = "traverse.unbind_rig"
    bl_label = "Unbind"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        binding.check_bound(characters.active_character(context))

    def run(self, context: Context) -> None:
        binding.unbind(characters.active_character(context))


class TRAVERSE_OT_map_joint(RigOperator, LocalCharacterOperator):
    """Choose the bone that is at this joint, and the control that moves it"""

    bl_idname = "traverse.map_joint"
    bl_label = "Map Joint"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        joint: str
        bone: str
        control: str
    else:
        joint: EnumProperty(items=[(joint, title_of_joint(joint), "") for joint in JOINTS])
        bone: StringProperty(
            name="Bone", description="The bone whose head is at the joint", options={"SKIP_SAVE"}
        )
        control: StringProperty(
            name="Control",
            description="What is keyed, if not the bone. A knee's pole is the upper leg's control",
            options={"SKIP_SAVE"},
        )

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        now = bone_maps.bone_map_of(binding.required_rig(characters.active_character(context)))
        self.bone, self.control = (
            now.bones.get(self.joint, ""),
            binding.shown_control(now, self.joint),
        )
        title = title_of_joint(self.joint)
        return cast(Result, context.window_manager.invoke_props_dialog(self, title=title))

    def draw(self, context: Any) -> None:
        armature: Any = binding.required_rig(characters.active_character(context))
        layout: Any = self.layout
        for name in ("bone", "control"):
            layout.prop_search(self, name, armature.data, "bones")

    def run(self, context: Context) -> str:
        root = characters.active_character(context)
        binding.map_joint(root, self.joint, self.bone, self.control)
        return ". ".join(binding.problems_of(root)) or "It can be posed as a humanoid"


class TRAVERSE_OT_use_clips(RigOperator, LocalCharacterOperator):
    """Retarget the clips of another humanoid to this rig, as new actions"""

    bl_idname = "traverse.use_clips"
    bl_label = "Use Clips From"

    if TYPE_CHECKING:
        armature: str
    else:
        armature: StringProperty(name="Armature", options={"SKIP_SAVE"})

    def run(self, context: Context) -> str:
        root = characters.active_character(context)
        lenders = {obj.name: obj for obj in borrowing.lenders_to(root)}
        if self.armature not in lenders:
            raise unknown("armature", self.armature, lenders)
        return _summary(self, borrowing.use_clips(root, lenders[self.armature]))


class ClipFilesOperator(FileOperator, LongOperator):
    """Asks for some files of motion, or a folder of them."""

    bl_options = {"UNDO"}
    suffixes = clip_files.SUFFIXES

    if TYPE_CHECKING:
        directory: str
        files: Any
    else:
        # Blender remembers it, and opens the browser there next time.
        directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
        files: CollectionProperty(
            type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}
        )

    def draw(self, context: Any) -> None:
        column = cast(Any, self.layout).column(align=True)
        for line in ("Select some files, or none", "to take the whole folder."):
            column.label(text=line)

    def execute(self, context: Any) -> Result:
        """From the file browser, a folder is read a file at a time, and Esc stops it."""
        if self.options.is_invoke and context.window:
            return LongOperator.invoke(self, context, cast(Any, None))
        return super().execute(context)

    def paths(self) -> list[Path]:
        if not self.filepath:
            raise TraverseError("give a file or a folder")
        path = Path(bpy.path.abspath(self.filepath))
        # After Select All the browser's name field is empty, and the path is the folder.
        folder = path if path.is_dir() else path.parent
        return [folder / file.name for file in self.files if file.name] or [path]


class TRAVERSE_OT_import_clips(ClipFilesOperator, RigOperator, LocalCharacterOperator):
    """Retarget the clips in BVH, FBX or glTF files to this rig. Choose none to take the folder"""

    bl_idname = "traverse.import_clips"
    bl_label = "Import Clips"

    def work(self, context: Context) -> Work[str]:
        loan = yield from borrowing.import_clips(characters.active_character(context), self.paths())
        return _summary(self, loan)


def _summary(operator: bpy.types.Operator, loan: borrowing.Loan) -> str:
    for reason in loan.passed_over:
        operator.report({"WARNING"}, reason)
    count, others = len(loan.actions), len(loan.passed_over)
    said = [f"Retargeted {count} clip{'s' * (count != 1)}"]
    said += [f"Added to the list: {', '.join(map(title_of, loan.chosen))}"] * bool(loan.chosen)
    said += [f"Passed over {others}, as the Info editor says"] * bool(others)
    return ". ".join(said)


class TRAVERSE_OT_add_clip(RigOperator, LocalCharacterOperator):
    """Add a row for a clip. A gait can have several, and the nearest in speed is played"""

    bl_idname = "traverse.add_clip"
    bl_label = "Add Clip"

    if TYPE_CHECKING:
        clip: str
    else:
        clip: EnumProperty(name="Clip", items=CLIP_ITEMS)

    def run(self, context: Context) -> None:
        rig: Any = character_data(characters.active_character(context)).rig
        rig.clips.add().clip = self.clip
        rig.active_clip = len(rig.clips) - 1


class TRAVERSE_OT_remove_clip(RigOperator, LocalCharacterOperator):
    """Take the chosen row out of the list. Its action stays in the file"""

    bl_idname = "traverse.remove_clip"
    bl_label = "Remove Clip"

    def run(self, context: Context) -> None:
        rig = character_data(characters.active_character(context)).rig
        if not 0 <= rig.active_clip < len(rig.clips):
            raise TraverseError("choose a clip in the list")
        actions.keep(rig.clips[rig.active_clip].action)
        rig.clips.remove(rig.active_clip)
        rig.active_clip = max(0, rig.active_clip - 1)


class TRAVERSE_OT_measure_rig(RigOperator):
    """Measure the rig and its clips again, after changing them"""

    bl_idname = "traverse.measure_rig"
    bl_label = "Measure Again"

    def run(self, context: Context) -> None:
        binding.measure(characters.active_character(context))


class TRAVERSE_OT_fit_capsule(RigOperator):
    """Set the capsule's size, the hand reach and the range of ledges from the rig"""

    bl_idname = "traverse.fit_capsule"
    bl_label = "Fit Capsule to Rig"

    def run(self, context: Context) -> str:
        root = characters.active_character(context)
        fitting.fit_capsule(root)
        settings = characters.settings_of(root)
        return (
            f"The capsule is {settings.height:.2f} m tall, with a radius of {settings.radius:.2f} m"
        )


class TRAVERSE_OT_fit_speeds(RigOperator):
    """Set the walk, sprint and crouch speeds to the clips' own"""

    bl_idname = "traverse.fit_speeds"
    bl_label = "Fit Speeds to Clips"

    def run(self, context: Context) -> str:
        root = characters.active_character(context)
        fitting.fit_speeds(root)
        settings = characters.settings_of(root)
        return f"It walks at {settings.walk_speed:g} m/s, and sprints at {settings.sprint_speed:g}"


CLASSES = (
    TRAVERSE_OT_bind_rig,
    TRAVERSE_OT_add_mannequin,
    TRAVERSE_OT_unbind_rig,
    TRAVERSE_OT_map_joint,
    TRAVERSE_OT_use_clips,
    TRAVERSE_OT_import_clips,
    TRAVERSE_OT_add_clip,
    TRAVERSE_OT_remove_clip,
    TRAVERSE_OT_measure_rig,
    TRAVERSE_OT_fit_capsule,
    TRAVERSE_OT_fit_speeds,
)
