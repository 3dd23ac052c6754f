"""The policy."""

from witness.core.claims import NOT_REVIEWS, Agents, Backend, Condition, Policy, Rule, Suite
from witness.core.errors import WitnessError
from witness.core.services import MIGRATE
from witness.git.trees import Tree
from witness.git.trunks import trunk_in
from witness.manifest.claims import read_claims
from witness.manifest.document import Section
from witness.manifest.services import read_services
from witness.runners import RUNNERS
from witness.runners.detect import detect

_ONLY_FOR = {
    "command": ("command",),
    "protocol": ("api",),
    "base_url": ("api",),
    "api_key_env": ("api", "command"),
}
_NEEDED = {"command": "command", "api": "model"}


def read_policy(content: bytes, path: str, *trees: Tree) -> Policy:
    """Read a policy. A runner that is left out is detected in the first of `trees` that has tests."""
    manifest = Section.read(content, path, "policy")
    # The base is found before any manifest is parsed, so the two readings must agree.
    if manifest.data.get("trunk") != trunk_in(content):
        problem = "`trunk` must be a branch's name on a line of its own, in a UTF-8 file"
        raise manifest.error("trunk", problem, "write it like this: `trunk: develop`")
    links = manifest.paths("links") if "links" in manifest.data else None
    if links and "." in links:
        raise manifest.error("links", "a snapshot cannot borrow the whole work tree", "name ignored paths")
    cache = manifest.paths("cache")
    if "." in cache:
        raise manifest.error("cache", "the whole work tree cannot be a cache", "name ignored paths")
    for path in cache:
        if "*" in path:
            raise manifest.error("cache", f"`{path}` has a wildcard", "name each folder")
    rules, approvers = tuple(map(_rule, manifest.sections("rules"))), manifest.texts("approvers")
    # Once landed, such a rule would block its own repair.
    for rule in rules:
        if "approval" in rule.require and not approvers:
            problem = "nobody can give this approval"
            raise WitnessError(problem, "list GitHub logins in `approvers`", rule.location)
    claims = tuple(read_claims(manifest, None))
    for claim in claims:
        if claim.id == MIGRATE and manifest.data.get("migrate"):
            problem = f"`{MIGRATE}` is the id of the row about the policy's `migrate`"
            raise WitnessError(problem, "give the claim another id", claim.location)
    return Policy(
        suites=_suites(manifest, trees),
        links=links,
        cache=cache,
        pass_env=manifest.texts("pass_env"),
        reach=tuple(map(int, manifest.data.get("reach") or ())),
        jobs=int(manifest.data.get("jobs", 1)),
        exempt=manifest.patterns("exempt"),
        claims=claims,
        witness=next(map(_backend, manifest.sections("witness")), None),
        refuters=tuple(map(_backend, manifest.sections("refuter"))),
        rules=rules,
        approvers=approvers,
        checklists=manifest.patterns("tasks"),
        agents=Agents(**manifest.section("agents").data),
        services=read_services(manifest),
        **manifest.pick(
            "migrate", "seed", "build", "setup", "teardown", "env", "sandbox", "timeout", "strict"
        ),
    )


def _suites(manifest: Section, trees: tuple[Tree, ...]) -> tuple[Suite, ...]:
    suites: list[Suite] = []
    for section in manifest.sections("tests"):
        folder = next(iter(section.paths("dir")), ".")
        command = section.data.get("command")
        runner = section.data.get("runner") or detect(trees, folder, command)
        required = RUNNERS[runner].required_command
        if required and not command:
            raise section.error("runner", f"a {runner} suite needs a `command`", f"name one that {required}")
        suite = Suite(runner, command, folder, section.patterns("files"))
        if any((other.dir, other.runner) == (suite.dir, suite.runner) for other in suites):
            raise section.error(
                "dir", f"two {suite.runner} suites are in `{folder}`", "give each its own `dir`"
            )
        suites.append(suite)
    return tuple(suites) or (Suite(detect(trees, ".", None)),)


def _rule(section: Section) -> Rule:
    unless = _condition(section.section("unless")) if section.data.get("unless") else None
    when, require = _condition(section.section("when")), section.texts("require")
    rule = Rule(when, unless, require, section.location(), **section.pick("sample", "target"))
    if isinstance(rule.sample, str) and rule.sample != "auto":
        raise section.error("sample", f"`{rule.sample}` is not a rate", "give a number such as 0.2, or auto")
    if rule.sample and set(require) <= set(NOT_REVIEWS):
        next_step = "require `request`, `compare`, `refuter` or `audit`, or remove `sample`"
        raise section.error("sample", f"`{require[0]}` is never sampled", next_step)
    if rule.target and rule.sample != "auto":
        raise section.error("target", "`target` does nothing here", "add `sample: auto`, or remove it")
    return rule


def _condition(section: Section) -> Condition:
    stated = section.pick("author", "lines_over", "fix", "retires", "ci", "merge")
    paths, branch = section.patterns("paths"), section.patterns("branch")
    return Condition(paths=paths, branch=branch, by=section.texts("by"), **stated)


def _backend(section: Section) -> Backend:
    data, name = section.data, section.data["backend"]
    for key, names in _ONLY_FOR.items():
        if key in data and name not in names:
            raise section.error(key, f"`{key}` does nothing for the `{name}` back end", "remove it")
    if name == "auto" and "model" in data:
        raise section.error(
            "model", "`auto` may choose any maker's CLI", "name a back end, or remove `model`"
        )
    if name in _NEEDED and not data.get(_NEEDED[name], "").strip():
        raise section.error("backend", f"the `{name}` back end needs `{_NEEDED[name]}`", "add it")
    return Backend(
        name=name,
        price=(data["price"]["input"], data["price"]["output"]) if "price" in data else None,
        **section.pick("model", "timeout", "max_cost", "max_tokens", "max_diff", "unsealed", *_ONLY_FOR),
    )
