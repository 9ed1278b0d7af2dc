import ast
from pathlib import Path

import fdkeras
from tests.helpers import python

# A part may import only those before it.
ORDER = [
    *("errors", "folders", "downloads", "recordings", "physics", "datasets", "layers", "models", "training"),
    *("diagnosis", "export", "report", "inspection", "api", "estimator", "sweeps", "cli", "__main__"),
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "fdkeras" and len(name) > 1)


def test_imports_point_one_way():
    root = Path(fdkeras.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        allowed = ORDER[: ORDER.index(path.relative_to(root).parts[0].removesuffix(".py")) + 1]
        assert set(imported_parts(path)) <= set(allowed), path


def test_data_and_help_need_no_tensorflow():
    python(
        "-c",
        "import sys, fdkeras.cli.main as cli; cli.main(['train', '--help'])\n"
        "assert 'numpy' not in sys.modules\n"
        "import fdkeras.datasets.sources, fdkeras.datasets.protocols; assert 'tensorflow' not in sys.modules",
    )
