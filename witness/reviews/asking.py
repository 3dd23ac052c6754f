"""The models of one check. Its reviews share their budgets and answers, and most checks load none of this."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from witness.core.claims import Backend
from witness.core.model_probes import Usage
from witness.core.probes import AskModel, Probe, Seen
from witness.core.text import digest
from witness.git.changes import without_home
from witness.observe.executor import Executor
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan

if TYPE_CHECKING:
    from witness.models.client import ModelClient
    from witness.models.redact import RedactedChange
    from witness.models.session import SessionConfig
    from witness.models.store import ProbeStore
    from witness.reviews.side_effects.search import Search


class Models:
    """An observer that hands a question to a model, and any other probe to the executor."""

    def __init__(self, inputs: Inputs, plan: Plan, executor: Executor, fresh: bool) -> None:
        self._inputs = inputs
        self._plan = plan
        self._executor = executor
        self._fresh = fresh
        self._client: ModelClient | None = None
        self.search: Search | None = None
        """The search for side effects, once a review has begun it."""

    @property
    def spent(self) -> tuple[Usage, ...]:
        return self._client.spent if self._client else ()

    def count(self, spent: Iterable[Usage], backends: Sequence[Backend]) -> None:
        """Add what another process paid for this check, so that the report and the caps include it."""
        assert self._client
        for usage in spent:
            named = [backend for backend in backends if backend.name == usage.backend]
            self._client.add_spent(named[0] if named else Backend(usage.backend), usage)

    def observe(self, probe: Probe[Seen]) -> Seen:
        observer = self._client if isinstance(probe, AskModel) else self._executor
        assert observer, "a review asks for `config` before it asks a model"
        return observer.observe(probe)

    def config(self, may_pay: bool) -> "SessionConfig":
        """Return the settings under which a review examines claims."""
        from witness.models.backends.auto import expand, is_author
        from witness.models.client import ModelClient
        from witness.models.redact import RedactedChange
        from witness.models.session import SessionConfig
        from witness.models.setting import setting_of

        inputs = self._inputs
        policy = inputs.policy
        executor = self._executor
        if not self._client:
            base_view = RedactedChange(inputs.base, inputs.base, policy.checklists)
            self._client = ModelClient(self._view, base_view, executor.runtime, executor.masker, self._fresh)
        named = (policy.witness,) if policy.witness else ()
        witnesses = expand(named, inputs.run_context)
        refuters = expand(policy.refuters, inputs.run_context) or witnesses
        models = [(one.name, one.model, one.command, one.base_url) for one in (*named, *policy.refuters)]
        trees = replace(
            self._plan.judge_input, subject=without_home(inputs.subject), base=without_home(inputs.base)
        )
        return SessionConfig(
            inputs=trees,
            base=inputs.change.base,
            branch=inputs.change.branch,
            state=digest(self._view.tree.oid, inputs.change.base, models) if may_pay and models else "",
            drops={drop.target: drop for task in self._plan.tasks for drop in task.dropped_probes},
            witnesses=witnesses,
            refuters=tuple(sorted(refuters, key=lambda backend: is_author(backend, inputs.run_context))),
            may_pay=may_pay,
            fresh=self._fresh,
            setting=setting_of(policy),
        )

    @cached_property
    def _view(self) -> "RedactedChange":
        from witness.models.redact import RedactedChange

        return RedactedChange(self._inputs.base, self._inputs.subject, self._inputs.policy.checklists)


def store_for(inputs: Inputs) -> "ProbeStore":
    from witness.models.store import ProbeStore

    return ProbeStore(inputs.ledger, inputs.change, inputs.request, inputs.run_context.ci)
