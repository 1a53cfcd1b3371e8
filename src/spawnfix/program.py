"""The one object that a rule asks about the code."""

from contextlib import suppress
from functools import cached_property

import spawnfix.processes.commands
import spawnfix.processes.environment
import spawnfix.processes.gaps
import spawnfix.processes.launches
import spawnfix.processes.percent_scripts
import spawnfix.processes.reimport
import spawnfix.processes.start_methods
import spawnfix.semantics.calls
import spawnfix.semantics.changes
import spawnfix.semantics.classes
import spawnfix.semantics.constants
import spawnfix.semantics.contents
import spawnfix.semantics.defining
import spawnfix.semantics.definition_changes
import spawnfix.semantics.effects
import spawnfix.semantics.expected_errors
import spawnfix.semantics.imports
import spawnfix.semantics.invocations
import spawnfix.semantics.iterators
import spawnfix.semantics.kernel_tests
import spawnfix.semantics.launcher_calls
import spawnfix.semantics.moved_code
import spawnfix.semantics.names
import spawnfix.semantics.needs
import spawnfix.semantics.parsers
import spawnfix.semantics.references
import spawnfix.semantics.routes
import spawnfix.semantics.set_up
import spawnfix.semantics.strings
import spawnfix.semantics.target_tests
import spawnfix.semantics.values
import spawnfix.semantics.writes
from spawnfix.documents.model import Document
from spawnfix.project.entry import Entry, OutOfStepsError
from spawnfix.project.project import Project
from spawnfix.syntax.facts import fact
from spawnfix.syntax.index import Index
from spawnfix.syntax.module import Module


class Program(Entry):
    """An entry with all the questions that can be asked about it. Each is described where it is defined."""

    def __init__(
        self,
        project: Project,
        script: Module | None = None,
        notebook: Entry | None = None,
        *,
        follows_imports: bool = True,
    ) -> None:
        """Without `script`, this is the entry of the project's own document."""
        super().__init__(project, script or project.main, notebook, follows_imports=follows_imports)

    @property
    def index(self) -> Index:
        return self.main.index

    @property
    def document(self) -> Document:
        return self.main.document

    @cached_property
    def alone(self) -> "Program":
        """This is the same entry, without the launches that it makes through other modules."""
        return Program(self.project, self.main, self.notebook, follows_imports=False) if self.on_the_way else self

    @cached_property
    def lighter(self) -> "Program | None":
        """If this entry runs out of steps, that one sees less of the other modules, and may not."""
        if self.alone is not self:
            return self.alone
        near = self.project.without_installed()
        if near.imports_of(self.main) == self.project.imports_of(self.main):
            return None
        return Program(near, self.main, self.notebook, follows_imports=False)

    @cached_property
    def bare(self) -> "Program | None":
        """This last resort reads no neighbour. It can still find what the document's own text shows to fail."""
        if not self.project.imports_of(self.main):
            return None
        if any(module.mentions("set_start_method") for module in self.surroundings if module is not self.main):
            return None
        return Program(self.project.without_neighbours(), self.main, self.notebook, follows_imports=False)

    @cached_property
    def scripts(self) -> list["Program"]:
        """These are the scripts that a notebook's `%%writefile` cells hold. Each is an entry of its own."""
        if self.notebook:
            return []
        return [Program(self.project, module, self) for module in self.project.written]

    @cached_property
    def cells(self) -> "Program | None":
        """This is the second entry of a script in percent format: its cells, in a kernel."""
        with suppress(OutOfStepsError):
            if self.main is self.project.main and spawnfix.processes.percent_scripts.launches_from_cells(self):
                return Program(self.project.in_kernel())
        return None

    @fact
    def entry_for(self, script: Module) -> "Program":
        """Returns the entry of a script that this program runs as a command."""
        for written in self.scripts:
            if written.main is script:
                return written
        self.visit(script)
        return Program(self.project, script)

    @property
    def document_entries(self) -> list["Program"]:
        """These are the entries of the document, of the scripts that its cells write, and of a script's cells."""
        document = self.notebook if isinstance(self.notebook, Program) else self
        return [document, *document.scripts, *filter(None, [document.cells])]

    # What does this name stand for?
    qualified_name = spawnfix.semantics.names.qualified_name
    calls_to = spawnfix.semantics.names.calls_to
    bindings_behind = spawnfix.semantics.moved_code.bindings_behind
    imported_bindings = spawnfix.semantics.imports.imported_bindings
    star_exports = spawnfix.semantics.imports.star_exports
    references = spawnfix.semantics.references.references
    modules_naming = spawnfix.semantics.references.modules_naming
    worker_modules = spawnfix.semantics.moved_code.worker_modules

    # What is this class made of?
    methods = spawnfix.semantics.classes.methods

    # What value is this, and what does it hold?
    values = spawnfix.semantics.values.values
    origins = spawnfix.semantics.values.origins
    constant = spawnfix.semantics.values.constant
    code_behind = spawnfix.semantics.values.code_behind
    strings = spawnfix.semantics.strings.strings
    contents = spawnfix.semantics.contents.contents
    contents_of_variable = spawnfix.semantics.contents.contents_of_variable
    needs = spawnfix.semantics.needs.needs

    # What changes it?
    changes_to = spawnfix.semantics.changes.changes_to
    changes_through = spawnfix.semantics.changes.changes_through
    changes_to_definition = spawnfix.semantics.definition_changes.changes_to_definition
    writes_to = spawnfix.semantics.writes.writes_to
    star_writes = spawnfix.semantics.writes.star_writes
    all_writes = spawnfix.semantics.writes.all_writes

    # What does it take from its environment and its command line?
    environment_writes = spawnfix.processes.environment.environment_writes
    environment_reads = spawnfix.processes.environment.environment_reads
    environment_removals = spawnfix.processes.environment.environment_removals
    tests_variable = spawnfix.processes.environment.tests_variable
    parsers_behind = spawnfix.semantics.parsers.parsers_behind
    options = spawnfix.semantics.parsers.options
    options_of = spawnfix.semantics.parsers.options_of
    # Can it run again in a child?
    effect_of = spawnfix.semantics.effects.effect_of
    is_repeatable = spawnfix.semantics.effects.is_repeatable
    may_run_at_import = spawnfix.semantics.effects.may_run_at_import
    only_shows = spawnfix.semantics.effects.only_shows
    registers_clean_up = spawnfix.semantics.effects.registers_clean_up
    looks_outside = spawnfix.semantics.effects.looks_outside
    run_when_defined = spawnfix.semantics.defining.run_when_defined
    is_immutable = spawnfix.semantics.constants.is_immutable
    is_constant = spawnfix.semantics.constants.is_constant
    only_binds = spawnfix.semantics.constants.only_binds
    may_be_iterator = spawnfix.semantics.iterators.may_be_iterator
    is_plain_data = spawnfix.semantics.constants.is_plain_data
    sets_up_process = spawnfix.semantics.set_up.sets_up_process
    sets_seed = staticmethod(spawnfix.semantics.set_up.sets_seed)
    may_run_earlier = spawnfix.semantics.set_up.may_run_earlier
    imports_package = staticmethod(spawnfix.semantics.set_up.imports_package)
    affects_imports = spawnfix.semantics.set_up.affects_imports

    # Which commands does it run?
    shell_lines = spawnfix.processes.commands.shell_lines
    runner_calls = spawnfix.processes.commands.runner_calls

    # What calls what, and in which order?
    callers = spawnfix.semantics.values.callers
    has_unseen_callers = spawnfix.semantics.moved_code.has_unseen_callers
    invocations = spawnfix.semantics.invocations.invocations
    graph_at = spawnfix.semantics.calls.graph_at
    graph_from = spawnfix.semantics.calls.graph_from
    routes = spawnfix.semantics.routes.routes
    evident_routes = spawnfix.semantics.routes.evident_routes
    has_all_routes = spawnfix.semantics.routes.has_all_routes
    statements_running = spawnfix.semantics.routes.statements_running
    is_switched_off = spawnfix.semantics.routes.is_switched_off
    is_unconditional = spawnfix.semantics.routes.is_unconditional
    expects_error = spawnfix.semantics.expected_errors.expects_error
    never_runs = spawnfix.semantics.values.never_runs
    asks_for_kernel = spawnfix.semantics.kernel_tests.asks_for_kernel
    outcome_on_target = spawnfix.semantics.target_tests.outcome_on_target

    # Which processes start, how, and what do they lack?
    launches = spawnfix.processes.launches.launches
    launch_calls = spawnfix.processes.launches.launch_calls
    every_launch = spawnfix.processes.launches.every_launch
    importing_launches = spawnfix.processes.reimport.importing_launches
    possible_guard = spawnfix.processes.reimport.possible_guard
    named_method = spawnfix.processes.start_methods.named_method
    strategy_name = spawnfix.semantics.launcher_calls.strategy_name
    asks_for_method = spawnfix.processes.start_methods.asks_for_method
    start_method_calls = spawnfix.processes.start_methods.start_method_calls
    default_method = spawnfix.processes.start_methods.default_method
    gaps = spawnfix.processes.gaps.gaps
    all_gaps = spawnfix.processes.gaps.all_gaps
