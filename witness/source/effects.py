"""How an edit to a Python, JavaScript or Go file can alter what its existing code does."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache

from tree_sitter import Node

from witness.source.bindings import FUNCTION, defined_name, is_name
from witness.source.syntax import enclosing, is_comment, is_docstring, parse, parts_of, text_of, walk

NEVER_CALLED = re.compile(r"overload|abstract|jit\b|vectorize|numba|cython|kernel|udf\b|\.script\b")
"""A function with such a decorator is a declaration, or is compiled, so its body never runs as written."""
_PLAIN_DECORATORS = ("@property", "@staticmethod", "@classmethod")
_TOP = ("module", "program", "source_file")
_WRAPPERS = ("expression_statement", "export_statement", "lexical_declaration")
_LISTED_EXPORTS = ("shorthand_property_identifier", "export_specifier")
_SHEBANG = re.compile(r"\A#!.*")


class Effect(Enum):
    NONE = auto()
    """It only adds names, or edits comments and docstrings."""
    IN_CALLS = auto()
    """It edits functions, which takes effect when they are called."""
    ON_LOADING = auto()
    """It edits something else, such as a constant, a decorator or a class's field."""


@lru_cache(maxsize=256)  # Each claim of a fix asks about the same files.
def effect_of(language: str, old_source: str, new_source: str, strict: bool = False) -> Effect:
    """With `strict`, a new parameter, and a new name for anything but a function, take effect on loading."""
    old = parse(language, old_source.encode(errors="replace"))
    new = parse(language, new_source.encode(errors="replace"))
    if old.has_error or new.has_error or _SHEBANG.findall(old_source) != _SHEBANG.findall(new_source):
        return Effect.ON_LOADING
    additions = _additions(old, new)
    if strict:
        additions = {node for node in additions if _is_function(_unwrapped(node))}
    if _tokens(old, ()) == _tokens(new, additions):
        return Effect.NONE
    if _tokens(old, _insides(old, strict)) == _tokens(new, additions | _insides(new, strict)):
        return Effect.IN_CALLS
    return Effect.ON_LOADING


def _additions(old: Node, new: Node) -> set[Node]:
    """Return the parts of the new file that do no more than give a meaning to a new name."""
    old_names = set(_names(old))
    names = _names(new)
    new_names = set(names) - old_names
    additions = set()
    for node in walk(new):
        name = _name_given_by(node)
        # An import that nothing uses is there for what it does.
        if name in new_names and (not node.type.startswith("import") or names.count(name) > 1):
            additions.add(node)
    return additions


def _name_given_by(node: Node) -> str:
    """Return the name that a method, a listed export or a top-level statement brings in, if any."""
    if node.type in _LISTED_EXPORTS:
        return text_of(node)
    if node.type == "string" and text_of(enclosing(node, ("assignment",))).startswith("__all__"):
        return text_of(node)[1:-1]
    is_on_top = node.parent is not None and node.parent.type in _TOP
    if not (
        is_on_top or node.type.endswith(("function_definition", "method_definition", "decorated_definition"))
    ):
        return ""
    if node.type.startswith("import"):
        return "".join(_names(node)[-1:])
    node = _unwrapped(node)
    if node.type in ("assignment", "variable_declarator") and is_name(node.children[0]):
        return text_of(node.children[0])
    return defined_name(node)


def _unwrapped(node: Node) -> Node:
    """Return what a statement declares, without `export`, `const` or a plain decorator."""
    while node.type in _WRAPPERS and len(parts_of(node)) == 1:
        [node] = parts_of(node)
    if node.type == "decorated_definition" and not _decorators_of(node.children[-1]):
        return node.children[-1]
    return node


def _is_function(node: Node) -> bool:
    value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    return bool(FUNCTION.fullmatch(value.type))


def _decorators_of(function: Node | None) -> list[str]:
    """Return those that may read a Python function's parameters and docstring, or register it."""
    if not (function and function.parent and function.parent.type == "decorated_definition"):
        return []
    return [text for text in map(text_of, parts_of(function.parent)[:-1]) if text not in _PLAIN_DECORATORS]


def _names(root: Node) -> list[str]:
    return [text_of(node) for node in walk(root) if is_name(node)]


def _insides(root: Node, strict: bool) -> set[Node]:
    """Return the parts of the named functions that only a call can show."""
    insides = []
    for node in walk(root):
        if not FUNCTION.fullmatch(node.type) or not (defined_name(node) or defined_name(node.parent or node)):
            continue
        decorators = _decorators_of(node)
        body = node.child_by_field_name("body")
        if not decorators:
            insides.append(body)
        elif not any(map(NEVER_CALLED.search, decorators)):
            insides += [part for part in parts_of(body) if not is_docstring(part)]
        if not (decorators or strict):
            insides.append(node.child_by_field_name("parameters"))
    return set(filter(None, insides))


def _tokens(root: Node, without: Collection[Node]) -> list[str]:
    tokens = []
    pending: list[Node | None] = list(reversed(root.children))
    while pending:
        node = pending.pop()
        if node is None:
            tokens.append("")
        elif node in without or node.type in (",", ";", "\n") or is_comment(node) or _is_only_prose(node):
            continue
        elif node.child_count and "string" not in node.type:
            pending += [None, *reversed(node.children)]  # None marks the end, which Python has no token for.
        else:
            tokens.append(text_of(node))
    return tokens


def _is_only_prose(node: Node) -> bool:
    return is_docstring(node) and not _decorators_of(node.parent and node.parent.parent)
