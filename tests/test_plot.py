"""The models' own figures: what they draw, and the user's words on them."""

import json
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from astropy import units
from astropy.table import Table
from matplotlib.figure import Figure

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.report.presentation import presented

SIMULATED = Path(__file__).parent / "simulated"
BCG = ["scatter", str(Path(__file__).parents[1] / "data" / "bcg.csv"), "--y", "yi", "--y-var", "vi"]


def fit(*table, **arguments):
    return lm.check(lm.IntrinsicScatter(*table, **arguments), methods="reference-metropolis", rng=1)


def line(rows):
    rng = np.random.default_rng(1)
    x = rng.normal(size=rows)
    return {"x": x, "y": 1 + 2 * x + rng.normal(0, 0.5, rows)}


def plotted(result, **options):
    return lm.plot(result, Figure().subplots(), **options)


def artists(axes, name):
    return [a for a in axes.get_children() if name in (a.get_gid(), a.get_label())]


def points(axes):
    [rows] = artists(axes, "rows")
    return np.asarray(rows.get_offsets())


def marked(axes, name):
    return np.concatenate([np.empty((0, 2)), *(a.get_xydata() for a in artists(axes, name))])


def y_bars(axes):
    [bars] = artists(axes, "y bars")
    return np.ptp(np.array(bars.get_segments())[:, :, 1], axis=1) / 2


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def names(axes):
    return [text.get_text() for text in axes.get_yticklabels()][:-2]


def inked(axes, x, y):
    """Whether the density has any ink at each place."""
    [image] = axes.images
    left, right, bottom, top = image.get_extent()
    alpha = image.get_array()[..., 3]
    across, up = (x - left) / (right - left), (y - bottom) / (top - bottom)
    return alpha[(up * alpha.shape[0]).astype(int), (across * alpha.shape[1]).astype(int)] > 0.2


@pytest.fixture(scope="module")
def plain():
    return fit(**line(60), y_err=0.3)


@pytest.fixture(scope="module")
def several():
    table = line(80) | {"z": np.random.default_rng(2).normal(size=80)}
    table["y"] = table["y"] + 3 * table["z"]
    return fit(table, x=["x", "z"], y="y", y_err=0.3)


def test_the_line_has_every_row_and_bands_of_the_stated_probability(plain):
    axes = plotted(plain)
    assert points(axes) == pytest.approx(np.column_stack(list(line(60).values())))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x", "y")
    draws = plain.draws["posterior"]
    for label, share in ("line, 68%", 0.68), ("line, 95%", 0.95):
        outline = artists(axes, label)[0].get_paths()[0].vertices
        x = outline[:, 0].max()
        ends, heights = outline[outline[:, 0] == x, 1], draws["intercept"] + x * draws["slope"]
        inside = (heights > ends.min()) & (heights < ends.max())
        assert float(inside.mean()) == pytest.approx(share, abs=0.025)


def test_the_report_and_plot_draw_the_same(plain):
    plain.account.pictures[0].draw(figure := Figure())
    assert points(figure.axes[0]) == pytest.approx(points(plotted(plain)))
    assert points(figure.axes[1]) == pytest.approx(points(plotted(plain, residuals=True)))
    assert plt.get_fignums() == []


def test_with_no_axes_a_new_figure_is_made(plain):
    axes = lm.plot(pickle.loads(pickle.dumps(plain)), title="A fit", legend=False)
    assert (axes.figure, axes.get_title(), axes.get_legend()) == (plt.gcf(), "A fit", None)
    plt.close(axes.figure)


def test_residual_bars_include_the_errors_of_x_and_their_covariance():
    result = fit(**line(60), y_err=0.3, x_err=0.1, xy_corr=0.5)
    slope = result.estimates["slope[x]"].median
    expected = np.sqrt(0.3**2 + (slope * 0.1) ** 2 - 2 * slope * 0.5 * 0.3 * 0.1)
    assert y_bars(plotted(result, residuals=True)) == pytest.approx(expected, rel=0.01)
    assert y_bars(plotted(result)) == pytest.approx(0.3)


def test_limits_are_arrows_and_never_points():
    x, y = line(60).values()
    axes = plotted(fit(x=x, y=np.maximum(y, 0), y_err=0.3, upper_limit=y < 0))
    assert points(axes)[:, 0] == pytest.approx(x[y >= 0])
    assert marked(axes, "limits")[:, 0] == pytest.approx(x[y < 0])
    key = axes.get_legend().legend_handles[legend(axes).index("upper limit")]

    def tips():
        return [a.get_marker().vertices[3, 1] for a in (*artists(axes, "limits"), key)]

    assert tips() == [-1, -1]
    axes.invert_yaxis()
    assert tips() == [1, 1]


def test_outliers_are_ringed():
    result = fit(lm.load_example("hogg2010"), x="x", y="y", y_err="y_err", outliers=True)
    rows, rings = result.rows(), marked(plotted(result), "outlying")
    assert rings[:, 1].tolist() == rows["y"][rows["outlying"]].tolist()
    assert {47, 244, 287} <= set(rings[:, 0])


def test_of_two_rows_with_one_name_and_value_only_the_outlying_one_is_ringed():
    x, y = line(40).values()
    x[:2], y[:2] = (2, -2), 5
    axes = plotted(fit(x=x, y=y, y_err=0.3, label=["same"] * 40))
    assert marked(axes, "outlying").tolist() == [[-2, 5]]


@pytest.mark.parametrize(("count", "has_legend"), [(3, True), (12, False)])
def test_groups_have_colours_and_a_legend_if_they_are_few(count, has_legend):
    table = line(60) | {"_lab": [f"${i % count}$" for i in range(60)]}
    axes = plotted(fit(table, x="x", y="y", y_err=0.3, group="_lab"))
    colours = artists(axes, "rows")[0].get_facecolors()
    assert (colours[::count] == colours[0]).all()
    assert len(np.unique(colours[:3], axis=0)) == 3
    assert ("lab = $1$" in legend(axes)) == has_legend


def test_a_row_off_the_axes_is_marked_at_their_edge():
    table = lm.read_table(SIMULATED / "one_bad_x.csv")
    axes = plotted(fit(table, x="x", y="y", y_err="ye", x_err="xe"))
    assert len(points(axes)) == len(table) - 1
    assert marked(axes, "off the axes")[:, 0].tolist() == [axes.get_xlim()[1]]
    assert axes.get_xlim()[1] < 10


def test_a_large_table_is_a_density_of_its_detections_with_its_notable_rows():
    x, y = line(10_000).values()
    y[5] += 8
    is_limit = x < -1.5
    y[is_limit] = 4
    result = fit(x=x, y=y, y_err=0.3, upper_limit=is_limit)
    axes = plotted(result)
    assert inked(axes, x[~is_limit], y[~is_limit]).all()
    assert not inked(axes, x[is_limit], y[is_limit]).any()
    arrows = marked(axes, "limits")[:, 0]
    assert np.abs(x[is_limit, np.newaxis] - arrows).min(axis=1).max() < np.ptp(x) / 40
    assert [x[5], y[5]] in points(axes).tolist()
    assert [x[5], y[5]] in marked(axes, "outlying").tolist()
    assert "10,000 rows are drawn as a density" in result.account.pictures[0].caption


def test_an_adjusted_y_says_so_under_any_label(several):
    axes = plotted(several, predictor="z", ylabel="mass")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("z", "mass\nadjusted for x")
    z, y = points(axes).T
    assert np.std(y - 3 * z) == pytest.approx(0.5, abs=0.15)  # with x left in, it would be 2


def test_a_bend_is_taken_out_of_the_residuals_and_of_another_predictors_figure():
    table = line(80) | {"z": np.random.default_rng(2).normal(size=80)}
    table["y"] = table["y"] + 2 * table["z"] ** 2
    result = fit(table, x=["x", "z"], y="y", y_err=0.3, bend="z")
    x, y = points(plotted(result)).T
    residuals = points(plotted(result, predictor="z", residuals=True))[:, 1]
    assert (np.std(y - 2 * x), np.std(residuals)) == pytest.approx((0.5, 0.5), abs=0.15)


def test_a_factors_rows_are_adjusted_for_the_other_factor():
    rng = np.random.default_rng(1)
    a, b = rng.choice(["p", "q"], (2, 60))
    table = {"a": a, "b": b, "y": 2.0 * (a == "q") + 10 * (b == "q") + rng.normal(0, 0.3, 60)}
    axes = plotted(fit(table, x=["a", "b"], y="y", y_err=0.2))
    assert axes.get_ylabel() == "y\nadjusted for b"
    place, y = points(axes).T
    means = [np.mean(segment[:, 1]) for segment in axes.collections[0].get_segments()]
    assert np.abs(y - np.take(means, place.round().astype(int))).max() < 1.2


def test_a_forest_of_41_has_them_all():
    table = lm.read_table(SIMULATED / "forty_one.csv")
    axes = plotted(fit(table, y="yi", y_err="sei", label="study"))
    assert names(axes) == table["study"].tolist()
    assert points(axes)[:, 0] == pytest.approx(table["yi"].to_numpy())


def test_a_long_forest_runs_over_pages_with_one_scale():
    y = line(136)["y"]
    result = fit(y=y, y_err=0.5)
    pages = [plotted(result, page=page) for page in (1, 2, 3, 4)]
    assert len({picture.name for picture in result.account.pictures}) == 4
    assert np.concatenate([points(axes)[:, 0] for axes in pages]) == pytest.approx(y)
    assert len({axes.get_xlim() for axes in pages}) == 1
    assert (pages[1].get_ylabel(), names(pages[1])[0]) == ("rows 35 to 68 of 136", "row 35")
    with pytest.raises(lm.DataError, match="from 1 to 4"):
        plotted(result, page=5)


def test_a_very_long_forest_is_one_figure_with_every_row():
    y = line(500)["y"]
    result = fit(y=y, y_err=np.linspace(1, 0.1, 500))
    assert len(result.account.pictures) == 1
    assert points(plotted(result)) == pytest.approx(np.c_[y, np.arange(500, 0, -1)])


def test_repeated_labels_are_told_apart():
    labels = ["Lee", "Kim", "Lee", "w" * 40 + "1", "w" * 40 + "2"]
    shown = names(plotted(fit(y=[1, 3, 2, 4, 2], y_err=0.5, label=labels)))
    assert shown[:3] == ["Lee (row 1)", "Kim", "Lee (row 3)"]
    assert len(set(shown)) == 5


def test_the_detection_limit_shows_every_reading_and_its_unit():
    y = np.random.default_rng(1).uniform(0, 7, 3000)
    problem = lm.DetectionLimit(Table({"flux": y * units.Jy}), y="flux")
    axes = plotted(lm.check(problem, methods=next(iter(problem.references())), rng=1))
    ticks, (low, high) = marked(axes, "readings")[:, 0], axes.get_xlim()
    assert np.abs(y[y >= low, np.newaxis] - ticks).min(axis=1).max() < (high - low) / 1000
    assert axes.child_axes[0].patches[0].get_data().values.sum() == 3000
    assert axes.get_xlabel() == "theta, the limit of flux (Jy)"


def test_an_outcome_is_named_by_its_column():
    problem = lm.BetaBernoulli(lm.load_example("shuttle_o_rings"), y="o_ring_damage")
    result = lm.check(problem, methods="reference-inverse-cdf", rng=1)
    words = [*result.remarks(), *result.account.meanings.values()]
    assert "success" not in " ".join(words).lower()
    assert "Count of o_ring_damage: 7 of 23" in words
    assert marked(plotted(result), "observed share")[0, 0] == 7 / 23


def test_units_come_from_the_file(tmp_path):
    x, y = line(30).values()
    Table({"v": 10**x * units.km / units.s, "M": y * units.mag}).write(tmp_path / "t.ecsv")
    axes = plotted(fit(lm.read_table(tmp_path / "t.ecsv"), x="v", y="M", y_err=0.3, log_x=True))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("log10(v / (km / s))", "M (mag)")


def test_a_columns_name_is_text_and_a_given_label_may_be_mathematics():
    broken = r"$\frac{$"
    table = {broken: line(9)["y"], "name": [f"{broken} {i}" for i in range(9)]}
    axes = plotted(fit(table, y=broken, y_err=0.5, label="name", group=[broken, "b", "c"] * 3))
    axes.figure.draw_without_rendering()
    assert axes.get_xlabel() == r"\$\frac{\$"

    def width(xlabel):
        axes.set_xlabel(xlabel)
        return axes.xaxis.label.get_window_extent().width

    assert width(r"$\alpha$") < width(r"\$\alpha\$") / 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictor": "w"}, "Give one of 'x', 'z'"),
        ({"page": 0}, "It has only one"),
        ({"xlabel": r"$\frac{$"}, "cannot read the mathematics"),
        ({"title": 3}, "Give it as text"),
        ({"ax": Figure()}, "Give one Matplotlib Axes"),
    ],
)
def test_refusals_leave_no_figure(several, options, message):
    with pytest.raises(lm.DataError, match=message):
        lm.plot(several, **options)
    assert plt.get_fignums() == []


def test_a_result_with_no_figure_is_refused():
    result = lm.check_draws({"mine": np.random.default_rng(1).normal(size=(4, 100))})
    with pytest.raises(lm.DataError, match="no figure of its own"):
        lm.plot(result)


def test_a_presented_result_has_the_users_words_on_each_figure(several):
    shown = presented(several, title="In $ and $", xlabel="first", ylabel="$M$")
    labels = []
    for picture in shown.account.pictures:
        picture.draw(figure := Figure())
        top, bottom = figure.axes
        labels.append((top.get_title(), top.get_ylabel(), bottom.get_xlabel()))
    assert labels == [
        (r"In \$ and \$", "$M$\nadjusted for z", "first"),
        (r"In \$ and \$", "$M$\nadjusted for x", "z"),
    ]
    assert (shown.account.title, several.account.title) == ("In $ and $", "y against x, z")
    with pytest.raises(lm.DataError, match="3 of xlabel"):
        presented(several, xlabel=["a", "b", "c"])


def test_the_command_takes_the_users_words_and_repeats_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["--title", "Trials", "--xlabel", "logRR", "--ylabel", "trial", "--level", "0.9"]
    outputs = ["--out", "fit.html", "--json", "fit.json", "--pdf", "fit.pdf"]
    assert run([*BCG, *words, *outputs, "--method", "reference-metropolis", "--seed", "1"]) == 0
    html = Path("fit.html").read_text()
    for text in "<title>Trials", " ".join(words), "central 90 per cent":
        assert text in html
    record = json.loads(Path("fit.json").read_text())
    assert record["model"].startswith("yi pooled")
    assert 0 < record["derived"]["p_mean_above_zero"] < 0.01


@pytest.mark.parametrize(
    "words",
    [
        [*BCG, "--level", "95"],
        [*BCG, "--level", "nan"],
        [*BCG, "--ylabel", r"$\nothing$"],
        [*BCG, "--xlabel", "a", "--xlabel", "b"],
    ],
)
def test_the_command_refuses_bad_words_before_it_samples(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lm, "check", pytest.fail)
    assert run(words) == 2
    assert words[-2].removeprefix("--") in capsys.readouterr().err
