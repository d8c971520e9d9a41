"""The instructions that every write obeys: a scope's own, and the store's."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from heedful.records import Rule, plain
from heedful.steering.plan import Plan, from_json
from heedful.store.tables import Connection, set_setting, setting
from heedful.store.verdicts import POLICIES, Origin


class Policy(NamedTuple):
    instruction: str
    plan: Plan | None
    """None for one that version 1 stored, until the next write parses it."""


class Policies(NamedTuple):
    own: Policy | None = None
    everywhere: Policy | None = None

    def plans(self) -> Iterator[tuple[Origin, Plan]]:
        for origin, policy in zip(POLICIES, self, strict=True):
            if policy and policy.plan:
                yield origin, policy.plan

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for _, plan in self.plans() for rule in plan.rules)


def plan_text(plan: Plan | None) -> str | None:
    return json.dumps(plain(plan)) if plan else None


def read_plan(text: str | None) -> Plan | None:
    return from_json(json.loads(text)) if text else None


def read(db: Connection, scope: str) -> Policies:
    own, plan = db.execute("SELECT policy, plan FROM scopes WHERE name = ?", (scope,)).fetchone() or (
        None,
        None,
    )
    everywhere = setting(db, "policy")
    return Policies(
        Policy(own, read_plan(plan)) if own else None,
        Policy(everywhere, read_plan(setting(db, "plan"))) if everywhere else None,
    )


def write(db: Connection, scope: str | None, policy: Policy | None) -> None:
    """With no scope, the store's."""
    instruction, plan = policy or (None, None)
    if scope is None:
        set_setting(db, "policy", instruction)
        set_setting(db, "plan", plan_text(plan))
    else:
        db.execute(
            "UPDATE scopes SET policy = ?, plan = ? WHERE name = ?", (instruction, plan_text(plan), scope)
        )
