import pytest

from tooling.imports import violations


@pytest.mark.parametrize(
    ("module", "source", "is_allowed"),
    [
        ("addon/simulation/a.py", "from ..collision.solid import Solid\nimport math, numpy", True),
        ("addon/scene/a.py", "import bpy\nfrom ..routes import route", True),
        ("addon/simulation/a.py", "def late():\n    import bpy", False),
        ("addon/collision/a.py", "from .. import simulation", False),
        ("addon/scene/a.py", "from ...operators import play", False),
        ("addon/scene/a.py", "import gpu", False),
        ("addon/routes/a.py", "import scipy", False),
    ],
)
def test_the_checker_tells_what_may_be_imported(tmp_path, module, source, is_allowed):
    (tmp_path / module).parent.mkdir(parents=True)
    (tmp_path / module).write_text(source)
    assert (list(violations(tmp_path)) == []) == is_allowed
