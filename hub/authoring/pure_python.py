"""Holds a model's Python trigger to pure computation. Whatever is not listed here is refused.

The worker's limits on time and memory deal with computation that is merely too much.
"""

import ast
import builtins

from hub.home.model import LASTING_ACTIVITIES, Home
from hub.home.problems import Mistake, nearest, quoted

MAX_SOURCE = 3000
ARGUMENTS = ["time", "sensors", "activities", "blackboard"]
_NODES = (
    ast.Return,
    ast.Assign,
    ast.AugAssign,
    ast.If,
    ast.For,
    ast.Expr,
    ast.Pass,
    ast.Delete,
    ast.Break,
    ast.Continue,
    ast.BoolOp,
    ast.BinOp,
    ast.UnaryOp,
    ast.IfExp,
    ast.Compare,
    ast.Call,
    ast.keyword,
    ast.Constant,
    ast.Attribute,
    ast.Subscript,
    ast.Slice,
    ast.Name,
    ast.List,
    ast.Tuple,
    ast.Dict,
    ast.Set,
    ast.ListComp,
    ast.GeneratorExp,
    ast.comprehension,
    ast.boolop,
    ast.operator,
    ast.unaryop,
    ast.cmpop,
    ast.expr_context,
    ast.ImportFrom,
    ast.alias,
)
_BUILTINS = frozenset(
    {"abs", "all", "any", "bool", "float", "int", "len", "list", "max", "min", "range", "round"}
    | {"sorted", "str", "sum"}
)
_FROM_DATETIME = frozenset({"datetime", "timedelta", "date"})
_ATTRIBUTES = frozenset(
    {"year", "month", "day", "hour", "minute", "second", "weekday", "isoweekday", "isocalendar"}
    | {"date", "timestamp", "isoformat", "fromisoformat", "replace", "days", "seconds"}
    | {"total_seconds", "get", "setdefault", "pop", "append", "clear", "items", "keys", "values"}
)


def checked(source: str, home: Home) -> str:
    """The source as it is shown and saved: printed from its tree, so that nothing hides in it."""
    if len(source) > MAX_SOURCE:
        raise Mistake(f"the Python is over {MAX_SOURCE} characters.")
    try:
        module = ast.parse(source.strip().removeprefix("```python").strip("`"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Mistake(f"the Python does not parse: {getattr(error, 'msg', 'too deep')}.") from None
    function = _the_function(module)
    imports = [node for node in module.body if node is not function]
    nodes = [node for part in (*imports, *function.body) for node in ast.walk(part)]
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    # A name that is assigned only inside a comprehension would still reach the builtin outside it.
    own -= set(dir(builtins))
    for node in nodes:
        _check(node, {*own, *ARGUMENTS, *_BUILTINS, *_FROM_DATETIME}, home)
    return ast.unparse(module)


def _the_function(module: ast.Module) -> ast.FunctionDef:
    rest = [node for node in module.body if not isinstance(node, ast.ImportFrom)]
    if len(rest) == 1 and isinstance(function := rest[0], ast.FunctionDef):
        plain = f"def trigger({', '.join(ARGUMENTS)}):"
        if ast.unparse(function).splitlines()[0] in (plain, plain.replace(":", " -> bool:")):
            return function
    raise Mistake(f"the Python must be just def trigger({', '.join(ARGUMENTS)}).")


def _check(node: ast.AST, names: set[str], home: Home) -> None:
    match node:
        case _ if not isinstance(node, _NODES):
            raise Mistake(f"the Python may not use {type(node).__name__}.")
        case ast.ImportFrom(module, aliases, level):
            plain = all(alias.name in _FROM_DATETIME and not alias.asname for alias in aliases)
            if module != "datetime" or level or not plain:
                raise Mistake("the Python may import only datetime, timedelta and date.")
        case ast.Name(name) if name not in names or name.startswith("__") or not name.isascii():
            raise Mistake(f"the Python may not use {quoted(name)}.")
        case ast.Attribute(_, name, use) if name not in _ATTRIBUTES or not isinstance(
            use, ast.Load
        ):
            raise Mistake(f"the Python may not use {quoted('.' + name)}.")
        case ast.Subscript(ast.Name(table), ast.Constant(key)) | ast.Call(
            ast.Attribute(ast.Name(table), "get"), [ast.Constant(key), *_]
        ):
            known = {"sensors": home.channels, "activities": LASTING_ACTIVITIES}.get(table)
            if known is not None and key not in known:
                raise Mistake(f"{table} has no {quoted(key)}. {nearest(str(key), known)}")
