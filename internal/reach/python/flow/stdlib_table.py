"""Adds the running interpreter's standard library to stdlib.txt.

Each line of that file is a top-level module, then the public attributes that its
code reads from objects that callers supply. Lines and names already there are
kept, so the file covers every version that this has been run with.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).with_name("stdlib.txt")


def is_supplied(node: ast.expr, parameters: set[str]) -> bool:
    """Whether node is a parameter, or a field that may hold one."""
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return isinstance(node, ast.Name) and node.id in parameters


def attributes(tree: ast.Module) -> Iterator[str]:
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


def main() -> None:
    table = {name: set(names) for name, *names in map(str.split, TABLE.read_text().splitlines())}
    library = Path(sysconfig.get_path("stdlib"))
    for module in sys.stdlib_module_names:
        names = table.setdefault(module, set())
        for file in [library / f"{module}.py", *(library / module).rglob("*.py")]:
            if file.is_file() and not {"test", "tests", "idlelib", "lib2to3"} & set(file.relative_to(library).parts):
                names.update(name for name in attributes(ast.parse(file.read_bytes())) if name.isidentifier() and name[0] != "_")
    TABLE.write_text("".join(" ".join([name, *sorted(table[name])]) + "\n" for name in sorted(table)))


if __name__ == "__main__":
    main()
