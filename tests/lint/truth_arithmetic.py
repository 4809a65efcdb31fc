"""Refuse a truth value used as a number, such as `"s" * late` or `count += a > b`.

    python -m tests.lint.truth_arithmetic FOLDER...

It goes by the types that mypy infers, so a value of type `Any` escapes it unless it is a
comparison. Counting with `sum(x > 0 for x in xs)` and converting with `int(flag)` are allowed.

This is not a mypy plugin, because mypy drops a plugin's complaint about `a + b` whenever
`b.__radd__(a)` passes.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from mypy import build, nodes, types
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions

TypeMap = Mapping[nodes.Expression, types.Type]
NUMBERS = {"builtins.int", "builtins.float", "typing.SupportsIndex"}
SEQUENCES = "typing.Sequence"
ORDERINGS = {"<", "<=", ">", ">="}
# These treat a truth value as a number, though no single signature of theirs says so.
NUMERIC_BUILTINS = {f"builtins.{name}" for name in ("abs", "max", "min", "range", "round")}
# The attributes in which mypy's statements hold others. Its visitor is compiled, and cannot be
# subclassed.
NESTED_STATEMENTS = (
    "defs",
    "body",
    "bodies",
    "else_body",
    "handlers",
    "finally_body",
    "func",
    "items",
    "impl",
)


def class_of(type_: types.Type | None) -> nodes.TypeInfo | None:
    type_ = types.get_proper_type(type_)
    if isinstance(type_, types.LiteralType):
        type_ = type_.fallback
    if isinstance(type_, types.TupleType):
        type_ = type_.partial_fallback
    return type_.type if isinstance(type_, types.Instance) else None


def class_name(type_: types.Type | None) -> str | None:
    found = class_of(type_)
    return found.fullname if found else None


def is_truth_value(expression: nodes.Expression | None, type_map: TypeMap) -> bool:
    """Whether an expression is a bool whenever it is true. A sensor's `bool | float` is not."""
    type_ = types.get_proper_type(type_map.get(expression)) if expression else None
    if isinstance(type_, types.AnyType):
        return isinstance(expression, nodes.ComparisonExpr)
    if isinstance(type_, types.UnionType):
        members = map(types.get_proper_type, types.flatten_nested_unions(type_.items))
        known = [each for each in members if not isinstance(each, types.AnyType)]
        return {class_name(each) for each in known if each.can_be_true} == {"builtins.bool"}
    return class_name(type_) == "builtins.bool"


def numeric_arguments(call: nodes.CallExpr, type_map: TypeMap) -> Iterator[nodes.Expression]:
    """The arguments that a call takes as numbers, such as the first of `timedelta(...)`."""
    if getattr(call.callee, "fullname", None) in NUMERIC_BUILTINS:
        yield from call.args
        return
    signature = types.get_proper_type(type_map.get(call.callee))
    if not isinstance(signature, types.CallableType):
        return
    for position, (argument, name) in enumerate(zip(call.args, call.arg_names, strict=True)):
        if call.arg_kinds[position].is_star():
            return  # The positions of the remaining arguments are not known.
        if name:
            parameter = signature.argument_by_name(name)
        else:
            parameter = signature.argument_by_position(position)
        if parameter and class_name(parameter.typ) in NUMBERS:
            yield argument


def used_as_numbers(expression: nodes.Expression, type_map: TypeMap) -> list:
    """The parts of one expression that it treats as numbers."""
    match expression:
        case nodes.OpExpr(op="and" | "or"):
            return []
        case nodes.OpExpr(op="%") if class_name(type_map.get(expression.left)) == "builtins.str":
            return []
        case nodes.OpExpr():
            return [expression.left, expression.right]
        case nodes.UnaryExpr(op="-" | "+" | "~"):
            return [expression.expr]
        case nodes.ComparisonExpr() if ORDERINGS.intersection(expression.operators):
            return expression.operands
        case nodes.SliceExpr():
            return [expression.begin_index, expression.end_index, expression.stride]
        case nodes.IndexExpr():
            container = class_of(type_map.get(expression.base))
            return [expression.index] if container and container.has_base(SEQUENCES) else []
        case nodes.CallExpr():
            return list(numeric_arguments(expression, type_map))
    return []


def augmented_operands(node: object) -> Iterator[nodes.Expression]:
    """Both sides of each `a += b` in a module or a statement, however deeply nested."""
    if isinstance(node, nodes.OperatorAssignmentStmt):
        yield node.lvalue
        yield node.rvalue
    elif isinstance(node, list):
        for item in node:
            yield from augmented_operands(item)
    elif isinstance(node, nodes.Statement | nodes.MypyFile):
        for attribute in NESTED_STATEMENTS:
            yield from augmented_operands(getattr(node, attribute, None))


def faulty_lines(tree: nodes.MypyFile, type_map: TypeMap) -> list[int]:
    """The numbers of the lines of one file that use a truth value as a number."""
    numbers = list(augmented_operands(tree))
    for expression in get_subexpressions(tree):
        numbers += used_as_numbers(expression, type_map)
    return sorted({number.line for number in numbers if is_truth_value(number, type_map)})


def main(paths: list[str]) -> int:
    sources, options = process_options(["--cache-dir=.mypy_cache/truth-arithmetic", *paths])
    options.export_types = True
    options.preserve_asts = True
    options.check_untyped_defs = True
    # The cache holds no function bodies. mypy bypasses it for a file whose text it is handed.
    for source in sources:
        source.text = Path(source.path).read_text(encoding="utf-8")
    result = build.build(sources, options)
    status = 0
    for source in sources:
        for line in faulty_lines(result.files[source.module], result.types):
            print(f"{source.path}:{line}: a truth value is used as a number. Write an `if`.")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
