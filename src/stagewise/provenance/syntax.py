"""What one source file imports and names, and a hash of what it does."""

import ast
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_PATH = 255
_STRING = rb"""("{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_STRING_OR_COMMENT = re.compile(_STRING + rb"|(?: {2,})?#.*")
_STRING_OR_BLANK_LINE = re.compile(_STRING + rb"|\n *(?=\n)")


@dataclass(frozen=True)
class Syntax:
    digest: str  # unmoved by comments, docstrings and blank lines
    imports: list[str]  # with each name of a `from` import, which may be a module too
    paths: list[str]  # the strings that could name a file


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def scan(source: bytes, package: str) -> Syntax:
    """Read a file of this package, which its relative imports start from."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:  # the job that imports it says so
        return Syntax(short_hash(source), [], [])
    imports, lines = set(), source.splitlines(keepends=True)
    for node in _run_time_statements(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, (above, node.module)))
            imports |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False):
            docstring = node.body.pop(0)
            for number in range(docstring.lineno - 1, docstring.end_lineno or 0):
                lines[number] = b""
    # `ast.unparse` would drop the comments too, but takes longer than importing scikit-learn.
    code = _STRING_OR_BLANK_LINE.sub(rb"\1", _STRING_OR_COMMENT.sub(rb"\1", b"".join(lines))).strip()
    paths = set() if package.partition(".")[0] == "stagewise" else set(filter(_is_path, _strings(tree)))
    return Syntax(short_hash(code), sorted(filter(None, imports)), sorted(paths))


def _run_time_statements(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements at every depth, except those for type checkers."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.If) and isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING":
            node.body = []
        waiting += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))


def _strings(tree: ast.AST) -> Iterator[str]:
    return (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))


def _is_path(text: str) -> bool:
    return 3 < len(text) <= LONGEST_PATH and "." in text[1:-1] and text.isprintable()
