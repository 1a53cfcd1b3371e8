"""Tells how far the error and the names that the user has given fit a document."""

from contextlib import suppress

from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.evidence import read_evidence
from spawnfix.documents.tracebacks import without_colour
from spawnfix.findings import Finding, Fit
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.semantics.launch_sites import proofs

_LONGEST_SEARCH = 200_000


def fit_of(document: Program, findings: list[Finding]) -> Fit:
    settings = document.settings
    if settings.error is None and not settings.send:
        return Fit()
    bound: set[str] = set()
    sent: set[str] = set()
    has_launch = False
    for program in document.document_entries:
        bound.update(name for name in settings.send if program.index.globals.all(name))
        with suppress(OutOfStepsError):
            has_launch |= bool(proofs(program))
            sent.update(name for proof in proofs(program).values() for name in proof.names)
    error = settings.error or ""
    evidence = read_evidence(error)
    is_about_it = evidence.may_be_about(document.document)
    rules = {finding.rule for finding in findings}
    if has_launch or (is_about_it and evidence.failures):
        explains = bool(rules)
    else:
        text = without_colour(error[-_LONGEST_SEARCH:])
        explains = (is_about_it or not evidence.starting_frames) and bool(rules_for_error(text, rules))
    return Fit(is_about_it or has_launch, explains, frozenset(bound), frozenset(bound if rules else bound & sent))
