"""What a change has to show. These are plain values: `gate/planning.py` works them out."""

from collections.abc import Mapping
from dataclasses import dataclass

from witness.core.change import Selection
from witness.core.claims import Claim, Task
from witness.core.errors import Location
from witness.core.verdicts import Note, Row
from witness.evidence.judging import JudgeInput


@dataclass(frozen=True)
class Plan:
    selection: Selection
    partial: bool
    """The selection differs from a full run's, so the run can't approve the change."""
    exempt: bool
    """Only exempt paths and task files changed, and nothing is claimed."""
    sets_up: bool
    """The change adds the first policy, and besides it only what `init` and `install` write."""
    tasks: tuple[Task, ...]
    """Those in play, or those that the selection names."""
    claims: tuple[Claim, ...]
    """The claims to judge: the tasks' first, then the standing ones."""
    standing: tuple[Claim, ...]
    """The policy's claims that are due, whether or not the selection has them."""
    required: Mapping[str, Location]
    """What the matching rules require, each with the first rule that does."""
    builtin_rows: tuple[Row, ...]
    notes: tuple[Note, ...]
    judge_input: JudgeInput
