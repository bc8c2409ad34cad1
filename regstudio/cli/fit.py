"""`regstudio fit`: a fit with no display, or all the fits of a project."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from regstudio.charts.style import Style
from regstudio.cli.options import CommandParser, given, read_options_from, spec_from
from regstudio.cli.output import Outcome, add_output_options, deliver, format_from, remarks_of
from regstudio.cli.progress import shown_progress
from regstudio.data.options import ReadOptions
from regstudio.data.readers import read_table
from regstudio.export.fits import OF_ALL_FITS
from regstudio.export.registry import FORMATS, ExportFormat
from regstudio.export.source import ExportSource
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import suggestion
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.summary import Summary
from regstudio.project.archive import is_project, load
from regstudio.project.manifest import Snapshot
from regstudio.project.opening import carried_over, opened
from regstudio.project.project import Project
from regstudio.project.results import FitKey, compute_result, fit_keys_of, result_or_error

WITH_NOTES = (FORMATS["text"], FORMATS["json"])


def run(words: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse_intermixed_args(words)
    export_format, _ = format_from(arguments), Style(**dict(arguments.figure))
    if (arguments.plot or arguments.figure) and not (
        export_format.is_figure or export_format is FORMATS["html"]
    ):
        parser.error("--plot and --figure are for png, svg, pdf and html")
    if not is_project(arguments.file):
        if arguments.model is None:
            parser.error("the following arguments are required: MODEL")
        if arguments.fit:
            parser.error("--fit chooses among the fits of a project")
    with shown_progress() as progress:
        outcome = (_rerun if is_project(arguments.file) else _fit)(
            arguments, export_format, progress
        )
    return deliver(outcome, arguments)


def _fit(arguments: Namespace, export_format: ExportFormat, progress: Progress) -> Outcome:
    spec, options, sources = spec_from(arguments), read_options_from(arguments), (arguments.file,)
    project = opened(read_table(sources, options, progress), sources, options, spec=spec)
    summary = compute_result(FitKey(project, spec), progress)
    return _export(Snapshot(project), summary, export_format, arguments, progress)


def _rerun(arguments: Namespace, export_format: ExportFormat, progress: Progress) -> Outcome:
    snapshot = _snapshot_for(arguments, progress)
    project, fit_keys = snapshot.project, fit_keys_of(snapshot.project)
    records = [*snapshot.records, *[None] * len(fit_keys)]
    if arguments.fit or export_format not in OF_ALL_FITS:
        summary = compute_result(fit_keys[project.current], progress, records[project.current])
        return _export(snapshot, summary, export_format, arguments, progress)
    triples = zip(project.titles, fit_keys, records, strict=False)
    results = {title: result_or_error(one, progress, saved) for title, one, saved in triples}
    if all(isinstance(one, str) for one in results.values()):
        raise InputError(f"{project.titles[0]}: {results[project.titles[0]]}")
    remarks = []
    for title, one in results.items():
        if isinstance(one, str):
            remarks.append(f"regstudio: {title}: {one}")
        elif arguments.output or export_format not in WITH_NOTES:
            remarks += remarks_of(one.notes, f"{title}: ")
    converged = all(isinstance(one, Summary) and one.converged for one in results.values())
    return Outcome(
        OF_ALL_FITS[export_format](results, progress), remarks, project.origin.sources, converged
    )


def _snapshot_for(arguments: Namespace, progress: Progress) -> Snapshot:
    """On new data, the project's edits to columns are repeated first."""
    for option in sorted(given(arguments, FitSpec).keys() - {"model"}):
        raise InputError(f"A project's fits have their own options, so {option} cannot be given.")
    snapshot, overrides = load(arguments.file, progress), given(arguments, ReadOptions)
    project = replace(snapshot.project, current=_chosen(snapshot.project, arguments.fit))
    if arguments.model is None:
        for option in overrides:
            raise InputError(f"The reading option {option} is for new data, and none is given.")
        return replace(snapshot, project=project)
    sources = (Path(arguments.model).absolute(),)
    options = replace(project.origin.options, **overrides)
    fresh = opened(read_table(sources, options, progress), sources, options)
    return Snapshot(carried_over(project, fresh), (), snapshot.view)


def _chosen(project: Project, name: str | None) -> int:
    if name is None:
        return project.current
    for known in (project.titles, [str(number + 1) for number in range(len(project.fits))]):
        if name in known:
            return known.index(name)
    raise InputError(f"The project has no fit {name}. {suggestion(name, project.titles, 'fits')}")


def _export(
    snapshot: Snapshot,
    summary: Summary,
    export_format: ExportFormat,
    arguments: Namespace,
    progress: Progress,
) -> Outcome:
    plots = snapshot.view.plots_of(summary.fit)
    if arguments.plot:
        plots = ((arguments.plot, dict(plots).get(arguments.plot, {})),)
    source = ExportSource(
        snapshot.project, summary, progress, {}, plots, snapshot.view.group, dict(arguments.figure)
    )
    content, sources = export_format.render(source), snapshot.project.origin.sources
    remarks = (
        remarks_of(summary.notes) if arguments.output or export_format not in WITH_NOTES else []
    )
    return Outcome(content, remarks, sources, summary.converged)


def _parser() -> CommandParser:
    parser = CommandParser(
        "regstudio fit",
        "Fit a model to the table in a file, or rerun the fits of a project.",
        "Exit status: 0 converged; 1 a fit ended otherwise; 2 bad input.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a text table, a workbook or a .regstudio project")
    add(
        "model",
        nargs="?",
        default=None,
        metavar="MODEL",
        help="such as 'y ~ x + z' or 'y = a*exp(-k*x)'; after a project, a file of new data",
    )
    add("--fit", default=None, metavar="NAME", help="one of a project's fits, by name or number")
    add_output_options(parser)
    return parser
