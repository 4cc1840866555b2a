"""The hollow mutant: a change's names without its work, which a test that only imports them cannot notice."""

import ast
import re
import warnings
from collections.abc import Iterator

from towpath.evidence.errors import plain

Function = ast.FunctionDef | ast.AsyncFunctionDef

UNRESOLVED = re.compile(
    r"ImportError|ModuleNotFoundError|NameError"
    r"|AttributeError: .*(does not have the attribute|module '.*' has no)"
    r"|AttributeError: (type object )?'(?!NoneType)[A-Z_]\w*'( object)? has no attribute"
    r"|Cannot find (module|package)|Failed to (resolve import|load url)|provide an export named"
    r"|Named export '|is not (a function|a constructor|defined)\b|error TS(2304|2305|2307|2339)"
    r"|error\[E0(405|412|422|423|425|432|433|531|560|583|599|609)\]|error: cannot find "
    r"|: undefined: |has no field or method|unknown field|no required module provides|is not in (std|GOROOT)"
)
FAILURE = re.compile(
    r"(E +|# )?([\w.]*(Error|Exception)( \[\w+\])?(: |$)|Failed: )|E +assert "
    r"|error: '(?!test failed|\d+ subtest)"
    r"|code: 'ERR_ASSERTION'|expect\(.*\)\.|error\[E(?!0282)|error: cannot find "
    r"|thread '.* panicked|--- FAIL: "
    r"|\S+\.go:\d+:\d+: (?!too many errors)|\S+ error TS|Cannot find module "
)
PROBE = re.compile(r"\b(hasattr|callable|find_spec)\(|in dir\(|except ImportError|expected: 'function'")


def asks_for_a_name(output: str) -> bool:
    """Might a test have failed only because it looked for a name, and found none?"""
    return bool(PROBE.search(output))


def import_failure(output: str) -> bool:
    """Did the run fail only because names could not be resolved?"""
    text = re.sub(r"error: \|-\n *(.*)", r"error: '\1", plain(output))
    failures = [line for line in (each.strip()[:500] for each in text.split("\n")) if FAILURE.match(line)]
    return bool(failures) and all(UNRESOLVED.search(line) and "Assertion" not in line for line in failures)


def hollow(base: bytes | None, new: bytes) -> bytes | None:
    """New functions get empty bodies and changed ones their old bodies. None if there is neither."""
    try:
        with warnings.catch_warnings(action="ignore"):
            old, tree = ast.parse(base or b""), ast.parse(new)
        emptied = _hollow_scope(old, tree, set(_called_on_import(tree)))
        return f"{ast.unparse(tree)}\n".encode() if emptied else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def _hollow_scope(old: ast.Module | ast.ClassDef, new: ast.Module | ast.ClassDef, spared: set[str]) -> bool:
    before: dict[str, list[Function | ast.ClassDef]] = {}
    for node in _definitions(old):
        before.setdefault(node.name, []).append(node)
    emptied = False
    for node in _definitions(new):
        was = before[node.name].pop(0) if before.get(node.name) else None
        if isinstance(node, ast.ClassDef):
            if not any("Protocol" in ast.unparse(parent) for parent in node.bases):
                emptied |= _hollow_scope(
                    was if isinstance(was, ast.ClassDef) else ast.Module([], []), node, set()
                )
        elif isinstance(was, Function):
            emptied |= _restore(was, node)
        elif node.name not in spared and not _is_declaration(node):
            node.body = [*_docstring(node), ast.Pass()]
            emptied = True
    kept = {name for statement in new.body for name in _bound(statement)}
    new.body += [
        statement for statement in old.body if set(_bound(statement)) - kept
    ]  # Old bodies use these.
    return emptied


def _restore(was: Function, function: Function) -> bool:
    """The new docstring stays, for its doctests; so do the new parameters, if the old body finds its own."""
    old_body, new_body = (each.body[len(_docstring(each)) :] for each in (was, function))
    if list(map(ast.dump, old_body)) == list(map(ast.dump, new_body)):
        return False
    if not _parameters(was) <= _parameters(function):
        function.args = was.args
    function.body = [*_docstring(function), *(old_body or [ast.Pass()])]
    return True


def _parameters(function: Function) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _docstring(function: Function) -> list[ast.stmt]:
    return function.body[:1] if ast.get_docstring(function) is not None else []


def _is_declaration(function: Function) -> bool:
    return any(ast.unparse(each).endswith(("abstractmethod", "overload")) for each in function.decorator_list)


def _definitions(scope: ast.AST) -> Iterator[Function | ast.ClassDef]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function | ast.ClassDef):
            yield node
        elif not isinstance(node, ast.expr):
            yield from _definitions(node)


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return [statement.name]
    if (
        isinstance(statement, ast.Import | ast.ImportFrom)
        and getattr(statement, "module", "") != "__future__"
    ):
        return [alias.asname or alias.name for alias in statement.names]
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    if isinstance(statement, ast.AnnAssign) and statement.value and statement.col_offset == 0:  # No fields.
        return [ast.unparse(statement.target)]
    return []


def _called_on_import(node: ast.AST) -> Iterator[str]:
    """Emptying these could break the import, which would look like a test that noticed."""
    if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test):
        return
    callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
    yield from (callee.id for callee in callees if isinstance(callee, ast.Name))
    for child in node.decorator_list if isinstance(node, Function) else ast.iter_child_nodes(node):
        yield from _called_on_import(child)
