"""The verbs that reach back over all that is stored: revise and policy."""

from typing import Any

import click

from heedful.cli import consent, options, printing
from heedful.errors import InputError
from heedful.records import Receipt


@click.command()
@click.argument("instruction")
@options.where
@options.dry_run
@options.yes
@options.gate
@options.common
def revise(instruction: str, where: Any, dry_run: bool, yes: bool, as_json: bool, **given: Any) -> None:
    """Apply an instruction to what is already stored. It only tightens, and "forget" erases.

    \b
    heedful revise "Forget my old address."
    heedful revise "Refuse questions about salaries." --where team=sales --dry-run
    """

    def confirm(receipts: list[Receipt]) -> bool:
        lines = consent.to_erase(receipts)
        return yes or not lines or consent.required("Erase this for good?", lines)

    with options.open_memory(**given) as memory, printing.progress("Reading") as report:
        receipts = memory.revise(instruction, where=where, dry_run=dry_run, confirm=confirm, progress=report)
    printing.receipts(receipts, as_json, None if dry_run else 0)
    if not as_json:
        click.echo(f"Documents {'that would change' if dry_run else 'changed'}: {len(receipts)}")


@click.command()
@click.argument("instruction", required=False)
@click.option("--clear", is_flag=True, help="Lift the policy.")
@click.option("--everywhere", is_flag=True, help="The store's policy, which holds beside each scope's own.")
@options.dry_run
@click.option("-y", "--yes", is_flag=True, help="Erase stored text that the policy covers, without asking.")
@options.gate
@options.common
def policy(
    instruction: str | None,
    clear: bool,
    everywhere: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Show or set the instruction that all that is stored, and every later write, obeys.

    \b
    heedful policy "Never store phone numbers or card numbers."
    heedful policy "Never store passwords." --everywhere --yes
    heedful policy
    """
    if clear and instruction is not None:
        raise InputError("Give a policy or --clear, not both.")
    with options.open_memory(**given) as memory:
        old = memory.store_policy if everywhere else memory.policy
        if not clear and instruction is None:
            return _show(old, None if everywhere else memory.store_policy, as_json)
        if old not in (None, instruction):
            printing.warn(f"This {'lifts' if clear else 'replaces'} the policy: {old}")
        with printing.progress("Reading") as report:
            receipts = memory.set_policy(
                instruction, everywhere=everywhere, erase=yes, dry_run=dry_run, progress=report
            )
        if not (yes or dry_run or clear):
            receipts = _offer_to_erase(memory, instruction, everywhere, receipts)
    if as_json:
        return printing.record({"policy": instruction} | ({"changed": receipts} if receipts else {}))
    printing.receipts(receipts, as_json, None if dry_run else 0)
    return _show(instruction, None, as_json)


def _offer_to_erase(
    memory: Any, instruction: str | None, everywhere: bool, receipts: list[Receipt]
) -> list[Receipt]:
    """The policy is in force by now, so no model runs again."""
    if not (
        lines := consent.to_erase(
            memory.set_policy(instruction, everywhere=everywhere, erase=True, dry_run=True)
        )
    ):
        return receipts
    if not consent.offered("This is out of every answer, but still stored. Erase it for good?", lines):
        printing.warn("It stays stored, marked doubtful. To erase it, set the policy again with --yes.")
        return receipts
    erased = memory.set_policy(instruction, everywhere=everywhere, erase=True)
    ids = {one.document_id for one in erased}
    return [*(one for one in receipts if one.document_id not in ids), *erased]


def _show(own: str | None, stores: str | None, as_json: bool) -> None:
    if as_json:
        return printing.record({"policy": own} | ({"store_policy": stores} if stores else {}))
    click.echo(
        printing.safe(own or ("This scope has no policy of its own." if stores else "There is no policy."))
    )
    return click.echo(printing.safe(f"In every scope: {stores}")) if stores else None
