"""Finding the functions that a change adds or edits, and what the tracers have to be told of them.

Only outermost named functions count: one that is nested in another is a part of it. Two functions are the
same if their tokens are, so a new comment, docstring, type annotation, name, place or layout is no edit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from witness.core.claims import Claim
from witness.core.paths import matches
from witness.core.traces import Function, Watch
from witness.evidence import command_of, kind_of
from witness.evidence.kind import Target
from witness.git.hunks import FileDiff
from witness.git.trees import Tree
from witness.reviews.plan import Plan
from witness.reviews.suspicion import source as syntax
from witness.reviews.suspicion.source import Source, is_readable
from witness.source.effects import NEVER_CALLED, Effect, effect_of
from witness.source.files import is_code
from witness.source.syntax import is_comment, is_docstring, language_of, rows_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = (*syntax.FUNCTIONS, "generator_function_declaration", "generator_function")
_TYPES = ("type", "type_annotation", "type_parameters", "type_arguments")
_LAYOUT = (",", ";", ":", "->", "\n", '"', "'", "string_start", "string_end")
# Tests are not expected to run these.
_NOT_THE_PRODUCT = (
    *("vendor/", "_vendor/", "vendored/", "third_party/", "node_modules/", "dist/", "*.min.js"),
    *("examples/", "example/", "benchmarks/", "bench/", "migrations/", "*.stories.*"),
    *("setup.py", "noxfile.py", "*.config.*", "gulpfile.*"),
)
_PLACEHOLDER = re.compile(r"pass|\.\.\.|raiseNotImplementedError.*")
_RUNS_TESTS = re.compile(r"test|spec|e2e|smoke|\b(make|just|sh|bash)\b|\./")
# Go's coverage would alter what these see, and Node's permission model would refuse the tracer.
_DISTURBED_BY_TRACING = {
    "go": (r"AllocsPerRun|CoverMode\(|os\.Args\[0\]|os\.Executable\(", ("*_test.go",)),
    "js": (
        r"--(experimental-)?permission([^-a-z]|$)",
        ("package.json", "*.js", "*.mjs", "*.cjs", "*.ts", "*.sh"),
    ),
}

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class ChangedCode:
    functions: tuple[Function, ...]
    edits: tuple[tuple[Source, Source], ...] | None
    """Each file before and after. None if it is plain already that the change has some other effect."""

    @property
    def only_in_calls(self) -> bool:
        """Whether the change can have no effect but through a call of one of these functions. It is slow."""
        if self.edits is None:
            return False
        for old, new in self.edits:
            if effect_of(language_of(new.path) or "", old.text, new.text, strict=True) is Effect.ON_LOADING:
                return False
        return True


@dataclass(frozen=True)
class _Definition:
    name: str
    node: "Node"

    @property
    def text(self) -> str:
        return text_of(syntax.with_decorators(self.node))

    @cached_property
    def tokens(self) -> Tokens:
        keywords = [child.type for child in self.node.children if child.type in ("async", "*")]
        parameters = _tokens(self.node.child_by_field_name("parameters"))
        body = _tokens(self.node.child_by_field_name("body"))
        return (*syntax.decorators_of(self.node), *keywords, *parameters, *body)


def changed_code_in(diffs: Sequence[FileDiff], base: Tree, subject: Tree) -> ChangedCode:
    """Return the functions that these files add or edit."""
    diffs = [diff for diff in diffs if is_code(diff.path)]
    traceable = [
        diff for diff in diffs if is_readable(diff.path) and not matches(_NOT_THE_PRODUCT, diff.path)
    ]
    edits = [
        (
            Source(diff.path, base.read(diff.old_path) or b""),
            Source(diff.path, subject.read(diff.path) or b""),
        )
        for diff in traceable
    ]
    definitions = [(list(_definitions(old.root)), list(_definitions(new.root))) for old, new in edits]
    # What left one name or file and turns up under another has moved. A copy is new.
    moved = {one.tokens for before, now in definitions for one in _not_among(before, now)}
    only_in_calls = len(traceable) == len(diffs) and all(diff.path == diff.old_path for diff in diffs)
    functions = []
    for (_, new), (before, now) in zip(edits, definitions, strict=True):
        if new.root.has_error or not new.content:
            only_in_calls = False
            continue
        edited = _not_among(now, before)
        counted = [one for one in edited if one.tokens not in moved and _has_body(one.node)]
        functions += [_function(definition, new) for definition in counted]
        if len(counted) < len(edited):
            only_in_calls = False
    return ChangedCode(tuple(functions), tuple(edits) if only_in_calls else None)


def watch_of(functions: tuple[Function, ...], plan: Plan, subject: Tree) -> Watch:
    """Return the watch for these functions, with what the claims and the tests mean for tracing."""
    languages = {function.language for function in functions}
    undisturbed = [
        language
        for language, (pattern, files) in _DISTURBED_BY_TRACING.items()
        if language in languages and _occurs(pattern, files, subject)
    ]
    starts_programs = "go" in languages and _occurs('"os/exec"|testscript', ("*_test.go",), subject)
    commands = [(claim, command_of(claim) or "") for claim in plan.claims]
    return Watch(
        tree=plan.judge_input.subject,
        functions=functions,
        test_ids=tuple(
            sorted({id for claim in plan.claims if names_own_tests(claim) for id in claim.target})
        ),
        measurements=frozenset(command for claim, command in commands if _measures(claim)),
        static_checks=frozenset(
            command for claim, command in commands if not (claim.task or _RUNS_TESTS.search(command))
        ),
        undisturbed=frozenset(undisturbed),
        partly_seen=frozenset(["go"] if starts_programs else []),
    )


def names_own_tests(claim: Claim) -> bool:
    """Return whether a claim is a task's, and names tests as its own evidence."""
    kind = kind_of(claim)
    return bool(claim.task) and kind.target is Target.TESTS and not kind.runs_base_tests


def _measures(claim: Claim) -> bool:
    return any(bound is not None for bound in (claim.expect.min, claim.expect.max, claim.expect.max_ratio))


def _occurs(pattern: str, files: tuple[str, ...], tree: Tree) -> bool:
    return any(matches(files, path) for path in tree.search([pattern]))


def _definitions(node: "Node") -> Iterator[_Definition]:
    """Yield the outermost named functions, in the order of the source."""
    pending = [(node, "")]
    while pending:
        node, prefix = pending.pop()
        name = _name_of(node) if node.type in (*_FUNCTIONS, *syntax.CLASSES) else ""
        if name and node.type in _FUNCTIONS:
            yield _Definition(prefix + name, node)
            continue
        inner = f"{prefix}{name}." if name else prefix
        pending += [(child, inner) for child in reversed(node.named_children)]


def _not_among(definitions: list[_Definition], others: list[_Definition]) -> list[_Definition]:
    """Most functions of a file are untouched, which their text shows far sooner than their tokens."""
    texts = {(other.name, other.text) for other in others}
    touched = [one for one in definitions if (one.name, one.text) not in texts]
    names = {one.name for one in touched}
    known = {(other.name, other.tokens) for other in others if other.name in names}
    return [one for one in touched if (one.name, one.tokens) not in known]


def _name_of(node: "Node") -> str:
    name = syntax.name_of(node)
    holder = node.parent
    if not name and holder and holder.type in ("field_definition", "public_field_definition"):
        name = text_of(holder.child_by_field_name("name") or holder.child_by_field_name("property"))
    receiver = re.search(r"(\w+)(\[.*\])?\)", text_of(node.child_by_field_name("receiver")))
    if receiver:
        return f"{receiver[1]}.{name}"
    return name if re.fullmatch(r"[\w$#]+", name) else ""


def _has_body(node: "Node") -> bool:
    if any(NEVER_CALLED.search(decorator) for decorator in syntax.decorators_of(node)):
        return False
    return not all(_PLACEHOLDER.fullmatch(syntax.gist(statement)) for statement in syntax.body_of(node))


def _function(definition: _Definition, source: Source) -> Function:
    rows = rows_of(syntax.with_decorators(definition.node))
    return Function(source.family, source.path, definition.name, rows.start + 1, rows.stop)


def _tokens(root: "Node | None") -> Tokens:
    tokens = []
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        if node.type in (*_TYPES, *_LAYOUT) or is_comment(node) or is_docstring(node):
            continue
        if node.type == "block":  # In Python only the layout says where a block ends.
            tokens.append(str(len(syntax.statements_of(node))))
        if node.child_count and node.type != "string_content":
            pending += reversed(node.children)
        elif node.text:
            tokens.append(text_of(node))
    return tuple(tokens)
