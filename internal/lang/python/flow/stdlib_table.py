"""Adds the running interpreter's standard library to stdlib.txt.

Each line of that file is a top-level module, then the public attributes that its
code reads from objects that callers supply. A class that the rest of its module
does not use has a line of its own. Lines and names already there are
kept, so the file covers every version that this has been run with.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).with_name("stdlib.txt")
SKIPPED = {"test", "tests", "idlelib", "lib2to3"}


def is_supplied(node: ast.expr, parameters: set[str]) -> bool:
    """Whether node is a parameter, or a field that may hold one."""
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return isinstance(node, ast.Name) and node.id in parameters


def attributes(tree: ast.AST) -> Iterator[str]:
    for function in ast.walk(tree):
        if not isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)):
            continue
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - {"self", "cls"}
        for node in ast.walk(function):
            if isinstance(node, ast.For) and isinstance(node.target, ast.Name):
                parameters.add(node.target.id)
        for node in ast.walk(function):
            match node:
                case ast.Attribute(value, name, ast.Load()) if is_supplied(value, parameters):
                    yield name
                case ast.Call(ast.Name("getattr" | "hasattr"), [_, ast.Constant(str(name)), *_]):
                    yield name


def sections(module: str, trees: list[ast.Module]) -> Iterator[tuple[str, ast.AST]]:
    """Each statement, under the name that a program must use for it to run."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {node.name for node in nodes if isinstance(node, ast.alias)}
    for tree in trees:
        for statement in tree.body:
            alone = False
            if isinstance(statement, ast.ClassDef) and tree is trees[0] and statement.name not in used:
                others = (node for tree in trees for other in tree.body if other is not statement for node in ast.walk(other))
                alone = not any(isinstance(node, ast.Name) and node.id == statement.name for node in others)
            yield f"{module}.{statement.name}" if alone else module, statement


def main() -> None:
    table = {name: set(names) for name, *names in map(str.split, TABLE.read_text().splitlines())}
    library = Path(sysconfig.get_path("stdlib"))
    for module in sys.stdlib_module_names:
        table.setdefault(module, set())
        files = dict.fromkeys([library / f"{module}.py", library / module / "__init__.py", *sorted((library / module).rglob("*.py"))])
        trees = [ast.parse(file.read_bytes()) for file in files if file.is_file() and not SKIPPED & set(file.relative_to(library).parts)]
        for key, statement in sections(module, trees):
            if names := {name for name in attributes(statement) if name.isidentifier() and name[0] != "_"}:
                table.setdefault(key, set()).update(names)
    TABLE.write_text("".join(" ".join([name, *sorted(table[name])]) + "\n" for name in sorted(table)))


if __name__ == "__main__":
    main()
