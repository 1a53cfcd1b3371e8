"""What one call hands to a launch's children."""

import ast
from dataclasses import dataclass
from functools import cached_property

from spawnfix.libraries.launchers import Handover, Parameter, Pickler
from spawnfix.processes.start_sites import start_sites
from spawnfix.semantics.arguments import Invocation, handed_invocation, written_argument
from spawnfix.semantics.launch_sites import Site
from spawnfix.syntax.nodes import arguments
from spawnfix.syntax.parts import EACH, Part


@dataclass(eq=False)
class WrittenSend:
    """A launch or one of its pool's tasks, as it is written."""

    site: Site
    call: ast.Call

    @property
    def is_task(self) -> bool:
        return self.call is not self.site.call

    @property
    def handover(self) -> Handover:
        row = self.site.launcher
        return row.tasks[self.site.tasks[self.call]] if self.is_task else row

    def argument(self, parameter: Parameter | None) -> ast.expr | None:
        return written_argument(self.call, parameter) if self.is_task else self.site.argument(parameter)

    @cached_property
    def functions(self) -> list[ast.expr]:
        """The children call these."""
        return list(filter(None, map(self.argument, self.handover.functions)))

    @cached_property
    def data(self) -> list[ast.expr]:
        """These are all the other arguments that go to the children. A callback, for one, stays in the parent."""
        handover = self.handover
        if self.site.subclass and not self.is_task:
            return arguments(self.call)
        if self.site.launcher.sends_all_arguments:
            calls = [self.call, *(site for site in start_sites(self.site) if isinstance(site, ast.Call))]
            return [value for call in calls for value in arguments(call) if value not in self.functions]
        found = list(filter(None, map(self.argument, handover.data)))
        if handover.rest is not None:
            found += self.call.args[handover.rest :]
        if handover.passes_keywords:
            found += [keyword.value for keyword in self.call.keywords]
        elif not self.functions and handover.functions and not handover.objects:
            found += [value for value in self.call.args if isinstance(value, ast.Starred)]
            found += [keyword.value for keyword in self.call.keywords if keyword.arg is None]
        return found

    @cached_property
    def parts(self) -> list[Part]:
        """These values are sent. Of an iterable that is mapped over, they are the items."""
        if self.site.launcher.pickler is Pickler.NOTHING:
            return []
        if self.site.subclass and not self.is_task:
            return [Part(self.call)]
        found = [Part(function) for function in self.functions]
        for value in self.data:
            if not self.handover.maps:
                found.append(Part(value))
            elif isinstance(value, ast.Starred):
                found.append(Part(value.value, (EACH, EACH)))
            else:
                found.append(Part(value, (EACH,)))
        return found

    @cached_property
    def invocation(self) -> Invocation | None:
        """This is how the children call the worker, if the call names one."""
        if not self.functions:
            return None
        return handed_invocation(self.call, self.handover, self.functions[0])
