"""The `bayes-judgment` command. Imports wait until a command runs, so that `--help` is quick."""

import io
import os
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

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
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
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: Out,
    method: Annotated[
        str, typer.Option(metavar="bayes|mle", help="Hierarchical Bayesian, or classical.")
    ] = "bayes",
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The same seed gives the same draws.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a study, and write its tables, saved fit and report."""
    from bayes_judgment.studies.results import ResultsFolder
    from bayes_judgment.studies.study_file import call_name, read_study

    call_name(method)
    described = read_study(study)
    folder = ResultsFolder(out, overwrite, inputs=[study, *described.files()])
    result = described.fit(method, seed)
    names = folder.write(result)
    print(f"{result.model}\n\n{result}\n\nWrote to {out}: {', '.join(names)}")
    if not result.converged:
        print("The fit has not converged: see the report's diagnostics.", file=sys.stderr)
        raise typer.Exit(NOT_CONVERGED)


@app.command()
def example(
    name: Annotated[str, typer.Argument(metavar="NAME", help="rulexj, idbm or dbm.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a study file and simulated data to start from."""
    from bayes_judgment.studies.examples import write_example

    study = write_example(name, folder, overwrite)
    print(f"Wrote {study} and simulated data. Fit them with:")
    print(f'  bayes-judgment fit "{study}" --out "{folder / "results"}"')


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
        print(f"Error: {error}{'' if is_expected else hint}", file=sys.stderr)
        sys.exit(MISTAKE)
