"""The `bayes-judgment` command. Imports wait until a command runs, so that `--help` is quick."""

import io
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import bayes_judgment

MISTAKE, NOT_CONVERGED, INTERRUPTED = 1, 3, 130

app = typer.Typer(
    help="Fit RulEx-J and decision bound models to trial files, and plan studies with them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _expanded(path: Path) -> Path:
    """Not every shell turns `~` into the home folder."""
    return Path(path).expanduser()


Study = Annotated[
    Path, typer.Argument(metavar="STUDY.toml", callback=_expanded, help="The study file.")
]
Out = Annotated[
    Path, typer.Option(metavar="DIR", callback=_expanded, help="The folder for the results.")
]
Method = Annotated[str, typer.Option(metavar="bayes|mle", help="Hierarchical, or classical.")]
Seed = Annotated[int | None, typer.Option(metavar="N", min=0, help="Makes a run repeatable.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files written earlier.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(bayes_judgment.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options that come before a command."""


@app.command()
def fit(
    study: Study,
    out: Out,
    method: Method = "bayes",
    seed: Seed = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a study, and write its tables, saved fit and report."""
    from bayes_judgment.loading import call_name
    from bayes_judgment.results.report.sections import Section
    from bayes_judgment.results.report.text import as_text
    from bayes_judgment.studies.results import ResultsFolder
    from bayes_judgment.studies.study_file import read_study

    call_name(method)
    described = read_study(study)
    folder = ResultsFolder(out, overwrite, inputs=[study, *described.files()])
    result = described.fit(method, seed)
    names = folder.write(result)
    print(as_text(Section(study.name, [result.model.overview()])))
    print(f"\n{result}\n\nWrote to {out}: {', '.join(names)}")
    if not result.converged:
        print("The fit has not converged: see the report's diagnostics.", file=sys.stderr)
        raise typer.Exit(NOT_CONVERGED)


@app.command()
def recovery(
    study: Study,
    out: Out,
    method: Method = "mle",
    people: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Simulated for each strategy.")
    ] = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
) -> None:
    """Show how often a DBM or iDBM study's strategies are mistaken for each other."""
    from bayes_judgment.studies.recovery import write_recovery

    result, names = write_recovery(study, out, method, people, seed, overwrite)
    print(f"{result}\n\nWrote to {out}: {', '.join(names)}")


@app.command()
def plan(
    file: Annotated[
        Path, typer.Argument(metavar="PLAN.toml", callback=_expanded, help="The plan file.")
    ],
    out: Out,
    method: Method = "bayes",
    seed: Seed = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Processes; by default one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Discard the folder's study instead of resuming it.")
    ] = False,
) -> None:
    """Simulate a design's power and recovery. Run it again to resume."""
    from bayes_judgment.studies.plan_file import on_cluster, run_plan

    with on_cluster(scheduler):
        results = run_plan(file, out, method, seed, workers or -1, overwrite)
    print(f"{results}\n\nWrote the tables and report.html to {out}")


@app.command()
def example(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="rulexj, idbm or dbm; or rulexj-plan, idbm-plan or dbm-plan."
        ),
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", callback=_expanded, help="Where to write it.")
    ],
    overwrite: Overwrite = False,
) -> None:
    """Write a study file and simulated data to start from, or a plan file."""
    from bayes_judgment.studies.examples import write_example

    files = write_example(name, folder, overwrite)
    command = "plan" if name.endswith("-plan") else "fit"
    print(f"Wrote {' and '.join(map(str, files))}. Next:")
    print(f"  bayes-judgment {command} {_quoted(files[0])} --out {_quoted(folder / 'results')}")


def _quoted(path: Path) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def main() -> None:
    """Run the command line. A mistake gets a message, and a traceback only on request."""
    os.environ.setdefault("MPLBACKEND", "Agg")
    # A Windows pipe cannot encode α.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bayes-judgment")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            print("Interrupted.", file=sys.stderr)
        raise
    except Exception as error:
        if os.environ.get("BAYES_JUDGMENT_TRACEBACK"):
            raise
        is_expected = isinstance(error, bayes_judgment.DataError | OSError)
        hint = f" ({type(error).__name__}; set BAYES_JUDGMENT_TRACEBACK=1 to see where)"
        notes = getattr(error, "__notes__", [])
        print(f"Error: {error}{'' if is_expected else hint}", *notes, sep="\n", file=sys.stderr)
        sys.exit(MISTAKE)
