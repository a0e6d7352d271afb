"""The commands and their help, for Cyclopts."""

from importlib.metadata import version
from pathlib import Path

from cyclopts import App, Parameter

from lecture_models.cli.commands import CalibrationOptions, FitOptions, run_calibration, run_fit
from lecture_models.cli.marking import mark
from lecture_models.cli.signature import model_command
from lecture_models.models import MODELS


def demo(*, out: Path = Path("reports")) -> int:
    """Fit the example tables, and write their reports and the illustrated lectures.

    Parameters
    ----------
    out
        The folder to write in.
    """
    from lecture_models.cli.examples import write_demo

    return write_demo(out)


def make_app() -> App:
    app = App(
        name="lecture-models",
        help="Fit a model with PyMC, check it against hand-written samplers and the exact answer, "
        "and write a report.",
        help_epilogue="Exit status: 0, the answers agree; 2, bad input; 3, they disagree or the "
        "check is inconclusive; 4, the machine failed.",
        help_format="plaintext",
        version=lambda: version("lecture-models"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    calibrate = App(
        name="calibrate", help="Test a sampler on tables simulated from a model's priors."
    )
    for model in MODELS:
        app.command(model_command(model, FitOptions, run_fit), name=model.command)
        calibrate.command(
            model_command(model, CalibrationOptions, run_calibration), name=model.command
        )
    app.command(calibrate)
    app.command(mark)
    app.command(demo)
    return app
