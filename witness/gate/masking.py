"""Masking the secrets that someone wrote into a manifest, wherever a run repeats them."""

from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, cast

from witness.core.masking import Masker
from witness.core.paths import POLICY_NAMES
from witness.core.verdicts import Run
from witness.observe.masking import ObservationMasker
from witness.reviews.inputs import Inputs


def without_written_secrets(run: Run, inputs: Inputs, masker: ObservationMasker) -> Run:
    """Return the run as it may be shared. The manifests may not be committed yet, or ever."""
    paths = [*POLICY_NAMES, *(task.path for task in inputs.tasks.in_play)]
    texts = list(map(inputs.subject.text, paths))
    for row in run.rows:
        texts += [row.says, row.evidence]
    secrets = masker.secrets_in("\n".join(texts))
    return cast(Run, _masked(run, Masker(secrets))) if secrets else run


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return masker.mask_values(value)
    if type(value) is tuple:
        return tuple(_masked(item, masker) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: _masked(getattr(value, field.name), masker) for field in fields(value)}
        return replace(value, **parts)
    return value
