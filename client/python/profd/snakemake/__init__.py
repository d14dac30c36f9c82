"""Gives each job of a Snakemake workflow the memory and time that it needs, and records it.

    import profd
    profd.snakemake.size_rules(workflow)

profd-snakemake(7) describes the behaviour.
"""

from ._workflow import size_rules

__all__ = ["size_rules"]
