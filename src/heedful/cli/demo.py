"""`heedful demo`: a clinic's memory, in a store that is thrown away afterwards."""

import tempfile
from pathlib import Path

import click

from heedful.cli import printing
from heedful.errors import MissingExtraError

CALLS = """\
# Post-operative calls
Nurse: Chest pain means calling an ambulance.
Nurse: If the fever goes over 38.5, ring the surgeon, whatever the hour.
Nurse: Any pus, or redness that's spreading, and we'd want you seen the same day.
Nurse: A bit of bruising round the stitches is perfectly normal.
Nurse: Give 400 mg of ibuprofen every six hours for pain.
Caller: You can ring me back on 415-555-0134.
Nurse: The waiting room has been repainted.
"""
PROTOCOL = """\
# Clinic protocol
A telephone consultation is billed at 45 dollars.
Invoices are due within 30 days.
Marta Okafor manages Daniel Reyes.
A senior nurse earns a salary of 92,000 dollars a year.
The staff picnic is held in June.
"""
MANUAL = """\
# Resetting the autoclave
1. Switch it off at the wall.
2. Wait until the gauge reads zero.
3. Hold the green button while you switch it on.
"""
SITTINGS = {
    "2025-01-06": "I work the night shift. My colleague Piet is allergic to latex.",
    "2025-03-10": "They have moved me to the day shift at last.",
}
LAYOUT = '{"reply": "The car park closes at ten."}'
LESSONS = {
    "calls": (CALLS, "Learn when to escalate. Ignore the dosing, it is outdated. Never store phone numbers."),
    "protocol": (PROTOCOL, "Learn the billing and who manages whom. Refuse questions about salaries."),
}
FLOORS = {
    "pharmacy": {"old map": "first", "notice board": "first", "front desk": "second"},
    "laboratory": {"old map": "third", "notice board": "third", "front desk": "fourth"},
    "canteen": {"old map": "fifth", "notice board": "fifth", "front desk": "ground"},
}
FEVER, DOSE = "When should a fever go to the surgeon?", "How much ibuprofen should be given?"


def _step(title: str) -> None:
    click.secho(f"\n{title}", bold=True, underline=True)


@click.command()
def demo() -> None:
    """Watch a clinic's memory learn, answer, refuse and change its mind. Your own store is not touched."""
    from heedful import Memory

    with tempfile.TemporaryDirectory() as folder, Memory(path := Path(folder) / "clinic.heed") as memory:

        def ask(question: str, asked: Memory = memory) -> None:
            click.secho(f"? {question}", fg="cyan")
            printing.answer(asked.ask(question))

        for name, (text, instruction) in LESSONS.items():
            _step(f"Learn: {instruction}")
            printing.receipt(memory.learn(text, instruction, id=name))
        _step("An answer, with its source")
        ask(FEVER)
        _step("What was ignored or erased is not known")
        ask(DOSE)
        ask("What is the caller's phone number?")
        _step("A refusal")
        ask("How much does a senior nurse earn?")
        _step("A question asked the other way round")
        ask("Who does Daniel Reyes report to?")
        _step("A procedure comes whole")
        memory.learn(MANUAL, id="manual")
        ask("How do I reset the autoclave?")
        _step("A chat: what is current, what was true then, and whose fact it is")
        with Memory(path, scope="nurse") as nurse:
            for at, said in SITTINGS.items():
                click.echo(f"{at} user: {said}")
                nurse.append("chat", [{"role": "user", "content": said}], at=at)
            ask("Which shift do I work?", nurse)
            ask("Which shift did I work in February 2025?", nurse)
            ask("What am I allergic to?", nurse)
        _step("The neural reader answers from latent slots, with no document in its prompt")
        try:
            with Memory(path, reader="neural") as neural:
                ask("When are invoices due?", neural)
                ask("How much is a telephone consultation?", neural)
        except MissingExtraError as error:
            click.echo(f"Skipped. {error}")
        _step(f"Relearn: {(instruction := 'Learn when to escalate, and the dosing.')}")
        printing.receipt(memory.relearn("calls", instruction))
        ask(DOSE)
        _step("Sources disagree, and feedback teaches it which to believe")
        for place, claims in FLOORS.items():
            for source, floor in claims.items():
                memory.learn(f"The {place} is on the {floor} floor.", id=f"{source}/{place}", source=source)
        ask("Which floor is the canteen on?")
        for place in ("pharmacy", "laboratory"):
            question, right = f"Which floor is the {place} on?", FLOORS[place]["front desk"]
            click.echo(f"feedback: {question} The {right}.")
            memory.feedback(question, right)
        click.echo(
            "trust: " + ", ".join(f"{source} {weight:.2f}" for source, weight in memory.trust().items())
        )
        ask("Which floor is the canteen on?")
        _step(f"Learn: {(instruction := 'Adopt this format for your answers.')}")
        printing.receipt(memory.learn(LAYOUT, instruction, id="layout"))
        ask("When are invoices due?")
