"""What one source file imports and names, and a hash of what it does."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_PATH = 255


@dataclass(frozen=True)
class Syntax:
    digest: str  # unmoved by comments, docstrings and layout
    imports: list[str]  # with each name of a `from` import, which may be a module too
    paths: list[str]  # the strings that could name a file


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def scan(source: bytes, package: str) -> Syntax:
    """Read a file of this package, which its relative imports start from."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # the job that imports it says so
        return Syntax(short_hash(source), [], [])
    imports, paths = set(), set()
    for node in _run_time_nodes(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, (above, node.module)))
            imports |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and _is_path(node.value):
            paths.add(node.value)
    return Syntax(short_hash(ast.unparse(tree).encode()), sorted(filter(None, imports)), sorted(paths))


def _run_time_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes, taking docstrings and imports for type checkers out of the tree on the way."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False) is not None:
            del node.body[0]
        if isinstance(node, ast.If) and isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING":
            node.body = []
        waiting += ast.iter_child_nodes(node)
        yield node


def _is_path(text: str) -> bool:
    return 3 < len(text) <= LONGEST_PATH and "." in text[1:-1] and text.isprintable()
