"""A user's SQL expression over one row: parsed, held against what is allowed, and rewritten."""

import re
from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import exp

from bakeoff.core.errors import InputError
from bakeoff.tables.schema import Kind
from bakeoff.tables.words import YES_NO, find_column, label_key

DIALECT = "duckdb"
OPERATORS = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Var),
    *(exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.DPipe, exp.DataType),
    *(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Is, exp.In, exp.Between),
    *(exp.And, exp.Or, exp.Not, exp.Like, exp.ILike, exp.Case),
)
FUNCTIONS = {
    "abs": exp.Abs,
    "sign": exp.Sign,
    "round": exp.Round,
    "floor": exp.Floor,
    "ceil": exp.Ceil,
    "sqrt": exp.Sqrt,
    "power": exp.Pow,
    "exp": exp.Exp,
    "ln": exp.Ln,
    "log": exp.Log,
    "least": exp.Least,
    "greatest": exp.Greatest,
    "coalesce": exp.Coalesce,
    "nullif": exp.Nullif,
    "if": exp.If,
    "cast": exp.Cast,
    "lower": exp.Lower,
    "upper": exp.Upper,
    "trim": exp.Trim,
    "length": exp.Length,
    "left": exp.Left,
    "right": exp.Right,
    "substring": exp.Substring,
    "concat": exp.Concat,
    "year": exp.Year,
    "quarter": exp.Quarter,
    "month": exp.Month,
    "day": exp.Day,
    "dayofweek": exp.DayOfWeek,
    "extract": exp.Extract,
    "date_diff": exp.DateDiff,
}
DATE_PARTS = {"year", "quarter", "month", "week", "day", "dow", "hour", "minute", "second"}
TYPES = {"INT", "BIGINT", "DOUBLE", "FLOAT", "TEXT", "VARCHAR", "BOOLEAN", "DATE"}
PARTIAL = (exp.Sqrt, exp.Pow, exp.Ln, exp.Log, exp.Cast)  # some values have no answer


def parse(text: str, setting: str) -> exp.Expr:
    """Refuses all that could read a file, another row, the clock or chance."""
    try:
        tree, *others = sqlglot.parse(text, DIALECT)
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise _unreadable(text, setting) from error
    if not isinstance(tree, exp.Expr) or isinstance(tree, exp.Alias) or others:
        raise _unreadable(text, setting)
    if found := re.search(r"(?<![\w'])\d{4}-\d\d-\d\d\b", text):
        raise InputError(f"{setting} has the date {found[0]}. Write it in single quotes.")
    for node in tree.walk():
        if not _is_allowed(node):
            raise InputError(
                f"{setting} has {node.sql(DIALECT)[:60]}, which is not allowed. An expression "
                "sees one row, through arithmetic, comparisons, CASE and the functions "
                f"{', '.join(FUNCTIONS)}."
            )
    return tree


def columns_of(tree: exp.Expr, known: Mapping[str, Kind], setting: str) -> list[str]:
    """The columns that it reads, as the table spells them."""
    named = (find_column(node.name, known, setting) for node in tree.find_all(exp.Column))
    return list(dict.fromkeys(named))


def compared_values(tree: exp.Expr) -> Iterator[tuple[str, str]]:
    """Each column's name as it is written, with a text that it is tested for."""
    for literal in tree.find_all(exp.Literal):
        if literal.is_string and isinstance(column := _rival(literal), exp.Column):
            yield column.name, literal.name


def rewrite(tree: exp.Expr, kinds: Mapping[str, Kind], setting: str) -> str:
    """SQL over the columns `c0`, `c1`, ... in the order of `kinds`, so no name is in it.

    Whatever has no answer, such as a division by 0, gives NULL. Two dates differ by days.
    """

    def kind_of(node: exp.Expr) -> Kind | None:
        is_column = isinstance(node, exp.Column)
        return kinds[find_column(node.name, kinds, setting)] if is_column else None

    tree = exp.Paren(this=tree.copy())
    for node in list(tree.walk()):
        if isinstance(node, exp.Literal) and node.is_string and kind_of(_rival(node)) == "flag":
            node.replace(_as_answer(node.name, setting))
    # Children come first, so that each node is whole by the time that it is wrapped.
    for node in reversed(list(tree.walk())):
        if isinstance(node, exp.Sub) and "date" in map(kind_of, (node.left, node.right)):
            ends = (
                exp.Anonymous(this="epoch", expressions=[exp.cast(end, "timestamp")])
                for end in (node.left, node.right)
            )
            node.replace(exp.paren((next(ends) - next(ends)) / 86_400, copy=False))
        elif isinstance(node, exp.Div | exp.Mod):
            node.set("expression", exp.Nullif(this=node.right, expression=exp.Literal.number(0)))
        elif isinstance(node, exp.Like):
            node.replace(exp.ILike(**node.args))
        elif isinstance(node, PARTIAL):
            node.replace(exp.Try(this=node.copy()))
    for node in list(tree.find_all(exp.Column)):
        node.replace(exp.column(f"c{list(kinds).index(find_column(node.name, kinds, setting))}"))
    return tree.sql(DIALECT, comments=False)


def _is_allowed(node: exp.Expr) -> bool:
    if isinstance(node, exp.Var):
        return node.name.lower() in DATE_PARTS
    if isinstance(node, exp.DataType):
        return node.this.name in TYPES
    if isinstance(node, exp.Column):
        return not node.table
    return type(node) in (*OPERATORS, *FUNCTIONS.values())


def _rival(literal: exp.Expr) -> exp.Expr:
    """What a literal is compared with; itself, if nothing."""
    parent = literal.parent
    if isinstance(parent, exp.EQ | exp.NEQ):
        return parent.right if parent.left is literal else parent.left
    if isinstance(parent, exp.If) and literal.arg_key == "this" and parent.parent:
        return parent.parent.this or literal
    return parent.this if isinstance(parent, exp.In) else literal


def _as_answer(text: str, setting: str) -> exp.Expr:
    if label_key(text) not in YES_NO:
        raise InputError(f"{setting} compares a yes/no column with '{text}'. Write 'yes' or 'no'.")
    return exp.Literal.number(YES_NO[label_key(text)])


def _unreadable(text: str, setting: str) -> InputError:
    return InputError(
        f"{setting} is '{text[:80]}', which is neither a column nor a SQL expression. In an "
        'expression, a name with spaces stands in double quotes: 6 * "Monthly Charges".'
    )
