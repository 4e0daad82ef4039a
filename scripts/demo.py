"""Install Traverse into a scratch profile and open the demo course, ready to play.

With no display, play the demo route instead, bake it, and save the result.
"""

import os
import subprocess
import sys

from tooling import PROJECT, debian, wheels
from tooling.blender import find_blenders

BUILD = PROJECT / "build"
ROUTE = PROJECT / "addon" / "scene" / "samples" / "demo_route.json"


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, names))


def main() -> int:
    [blender] = find_blenders(debian.OLDEST_SUITE)
    profile, script = BUILD / "demo-profile", PROJECT / "scripts" / "in_blender" / "open_demo.py"
    print(f"Installing Traverse for {blender} into {profile}.", flush=True)
    try:
        blender.install(profile, platform=wheels.this_platform())
    except (subprocess.CalledProcessError, SystemExit):  # No pip, or Blender's processor differs.
        print("SDL could not be installed, so this build will read no gamepad.", flush=True)
        blender.install(profile)
    if has_display():
        print("Opening the demo course. Press Play in the sidebar's Traverse tab.", flush=True)
        return blender.run(profile, "--python", script)

    print("There is no display, so the demo route plays itself.", flush=True)
    course = BUILD / "demo_course.blend"
    return blender.script(profile, script, course) or blender.run(
        profile, "--command", "traverse", "run", course, ROUTE, "--save", BUILD / "demo.blend"
    )


if __name__ == "__main__":
    sys.exit(main())
