"""A library's capture, and a take's choices of it, as blobs."""

import numpy as np

from ..animation.humanoid_map import lack_of
from ..animation.matching.captures import CaptureData
from ..animation.matching.choices import Choices
from .columns import damage_as_an_error, from_blob, to_blob

FORMAT = 1
STEPS = 4096
"""To a leg's length, and to one of a quaternion: a fifth of a millimetre, and 0.03 degrees."""


def pack_capture(capture: CaptureData) -> bytes:
    """Motion is smooth, so its second differences are small numbers, which compress well."""
    steps = np.rint(capture.poses.reshape(len(capture), -1) * STEPS).astype("<i4")
    changes = np.diff(steps, 2, axis=0, prepend=np.zeros_like(steps, shape=(2, steps.shape[1])))
    # With its sign in the lowest bit, a small number of either sign has zeros in its high bytes.
    folded = (changes << 1) ^ (changes >> 31)
    header = {"joints": capture.joints, "stance": capture.stance.round(4).tolist()}
    return to_blob(FORMAT, header, {"poses": folded})


def unpack_capture(blob: bytes) -> CaptureData:
    with damage_as_an_error():
        _, header, columns = from_blob(blob, FORMAT)
        joints, folded = tuple(header["joints"]), columns["poses"]
        if lack_of(joints) or len(folded) < 2:
            raise ValueError
        steps = np.cumsum(np.cumsum((folded >> 1) ^ -(folded & 1), axis=0), axis=0)
        poses = (steps / STEPS).astype(np.float32).reshape(len(steps), len(joints), 7)
        return CaptureData(joints, np.reshape(header["stance"], (len(joints), 3)), poses)


def pack_choices(choices: Choices) -> bytes:
    words, numbers = np.unique([*choices.keys, *choices.labels], return_inverse=True)
    steps = np.column_stack([choices.times, choices.spans, choices.strides])
    columns = {
        "steps": steps,
        "words": numbers.reshape(2, -1).T.astype("<i4"),
        "paths": choices.paths,
    }
    return to_blob(FORMAT, {"words": words.tolist()}, columns)


def unpack_choices(blob: bytes) -> Choices:
    with damage_as_an_error():
        _, header, columns = from_blob(blob, FORMAT)
        steps, (keys, labels) = columns["steps"], np.array(header["words"])[columns["words"].T]
        return Choices(steps[:, 0], keys, steps[:, 1:3], columns["paths"], steps[:, 3], labels)
