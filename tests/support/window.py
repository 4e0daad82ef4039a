"""A second Blender with a real window on a virtual display, and real keys to press in it."""

import ctypes
import multiprocessing
import os
import struct
import subprocess
import textwrap
import time
from pathlib import Path

import bpy
import numpy as np

PATIENCE = 90
"""Seconds. Nothing here depends on timing: a test waits for what it needs, up to this long."""


class Window:
    def __init__(self, folder, size=(800, 600), screen=None):
        self.folder, self.size = Path(folder), size
        width, height = screen or size
        reader, writer = os.pipe()
        display = ["-displayfd", str(writer), "-nolisten", "tcp", "-noreset", "-fbdir", str(folder)]
        self._xvfb = subprocess.Popen(
            ["Xvfb", *display, "-screen", "0", f"{width}x{height}x24"],
            pass_fds=[writer],
            stderr=subprocess.DEVNULL,
        )
        os.close(writer)
        with os.fdopen(reader) as pipe:
            self.environment = os.environ | {"DISPLAY": f":{pipe.readline().strip()}"}
        self.environment |= {"WAYLAND_DISPLAY": "", "TMPDIR": str(folder), "PYTHONUNBUFFERED": "1"}
        self._log = self.folder / "blender.log"
        self._log_read = 0
        self.start_blender()

    def start_blender(self, *arguments):
        self._connection, theirs = multiprocessing.Pipe()
        options = ["--window-geometry", "0", "0", *map(str, self.size), "-noaudio", *arguments]
        script = ["--python", Path(__file__).with_name("remote.py"), "--", str(theirs.fileno())]
        with self._log.open("a") as log:
            self.blender = subprocess.Popen(
                [bpy.app.binary_path, *options, *script],
                env=self.environment,
                pass_fds=[theirs.fileno()],
                stdout=log,
                stderr=log,
            )
        theirs.close()
        self.settle()

    def close(self):
        for process in (self.blender, self._xvfb):
            process.kill() if process is self.blender else process.terminate()
            process.wait()

    def _ask(self, source, is_expression):
        self._connection.send((textwrap.dedent(source), is_expression))
        assert self._connection.poll(PATIENCE), f"No answer to {source}\n{self.new_output()}"
        succeeded, answer = self._connection.recv()
        assert succeeded, answer
        return answer

    def do(self, source):
        self._ask(source, False)

    def get(self, expression):
        return self._ask(expression, True)

    def wait(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not (answer := self.get(expression)):
            assert time.monotonic() < deadline, f"Never true: {expression}\n{self.new_output()}"
        return answer

    def settle(self):
        """Let Blender take the events that are waiting, and redraw."""
        for _ in range(4):
            self.get("0")
            time.sleep(0.03)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def down(self, *keys):
        self.xdotool("keydown", *keys)

    def up(self, *keys):
        self.xdotool("keyup", *keys)

    def tap(self, *keys):
        self.xdotool("key", "--delay", 0, *keys)

    def point_at(self, x, y):
        self.xdotool("mousemove", x - 1, y)
        self.settle()
        self.xdotool("mousemove", x, y)
        self.settle()

    def click(self, x, y):
        self.point_at(x, y)
        self.xdotool("click", 1)
        self.settle()

    def pixel_of(self, point):
        """Where a point of the scene is on the screen."""
        x, y = self.get(f"pixel_of(area, {tuple(map(float, point))})")
        return round(x), self.size[1] - 1 - round(y)

    def drag(self, start, end):
        """It leaves the button down."""
        self.point_at(*start)
        self.xdotool("mousedown", 1)
        self.wait("len(window.modal_operators)")
        self.point_at(*((a + b) // 2 for a, b in zip(start, end, strict=True)))
        self.point_at(*end)

    def let_go(self):
        self.xdotool("mouseup", 1)
        self.wait("not window.modal_operators")

    def play(self):
        self.point_at(self.size[0] // 3, self.size[1] // 2)
        self.do("bpy.ops.traverse.play('INVOKE_DEFAULT')")
        self.wait("session.trace.commands != []")

    def end(self, key="Escape"):
        self.tap(key)
        self.wait("session is None and not window.modal_operators")

    def wait_for(self, event, count=1):
        self.wait(f"[e.type for e in session.trace.events].count({event!r}) >= {count}")

    def is_pointer_grabbed(self):
        """Blender holds the pointer by moving it back whenever it nears the window's edge."""
        self.point_at(1, self.size[1] // 2)
        return not self.xdotool("getmouselocation").startswith("x:1 ")

    def give_focus_away(self):
        self._focus(0)

    def take_focus(self):
        self._focus(int(self.xdotool("search", "--onlyvisible", "--name", "Blender").split()[0]))

    def _focus(self, window):
        xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self.environment["DISPLAY"].encode()))
        xlib.XSetInputFocus(display, ctypes.c_ulong(window), 0, ctypes.c_ulong(0))
        xlib.XCloseDisplay(display)

    def new_output(self):
        text = self._log.read_text(errors="replace")
        text, self._log_read = text[self._log_read :], len(text)
        return text

    def pixels(self):
        """The screen as rows from the top, of red, green and blue."""
        self.do("for each in window.screen.areas: each.tag_redraw()")
        self.settle()
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack(">25I", dump[:100])
        start, width, height = header[0] + 12 * header[19], header[4], header[5]
        return np.frombuffer(dump, np.uint8, width * height * 4, start).reshape(height, width, 4)[
            ..., 2::-1
        ]
