"""An import-linter contract that refuses any cycle among single modules.

The built-in `acyclic_siblings` compares only the children of one package, so it misses a cycle
between a package's `__init__.py` and a module inside that package.
"""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class NoModuleCycles(Contract):
    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        importers = {name: graph.find_modules_that_directly_import(name) for name in graph.modules}
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(check.metadata["cycle"]))
