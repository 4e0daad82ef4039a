"""One share of the oracle's levels. Arguments: pytest's folder, and the job as JSON."""

import json
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import bpy

pytest_folder, job = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from support.oracle import blockouts, level, trial  # noqa: E402


class OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for its own."""


def stop(*_):
    raise OutOfTime


def limit_processor_time(seconds):
    if hasattr(signal, "setitimer"):  # Windows has none.
        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def keep(folder, judged):
    name = Path(judged.level.name).stem.replace(" ", "_")
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"), copy=True)
    for number, finding in enumerate(judged.findings, 1):
        if finding.route:
            (folder / f"{name}_{number}.json").write_text(json.dumps(finding.route))


job = json.loads(Path(job).read_bytes())
for case in job["cases"]:
    began = time.process_time()
    if isinstance(case, int):
        opened = blockouts.build(case)
    else:
        opened = level.open_file(Path(case["path"]), case["start"], case["seed"], case["preset"])
    judged = trial.Trial(opened, job["ticks"])
    try:
        limit_processor_time(job["seconds"])
        judged.run()
    except OutOfTime:
        judged.find("out of time", f"the level took over {job['seconds']:g} s")
    except Exception:
        judged.find("crashed", traceback.format_exc())
    limit_processor_time(0)
    if judged.findings:
        print(judged.report(job["with_routes"]), flush=True)
        if job["keep"]:
            keep(Path(job["keep"]), judged)
    row = {"name": opened.name, "seconds": time.process_time() - began, "counts": judged.counts}
    row["findings"] = Counter(finding.kind for finding in judged.findings)
    with Path(job["results"]).open("a") as results:
        print(json.dumps(row), file=results)
