"""Instruction to rules, and rules to a verdict for each span."""
