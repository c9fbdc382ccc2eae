"""The figure of what each precision costs in answers."""

from matplotlib.ticker import PercentFormatter

from labelgraph.files import PathLike
from labelgraph.metrics.curves import Curves
from labelgraph.views.canvas import MUTED, POSITIVE, canvas

_PANELS = {"answered": "samples answered", "information": "information a sample", "precision": "precision reached"}
_LOOKS = {"graph": ("with the graph", POSITIVE, "o-"), "labels only": ("labels only", MUTED, "s--")}


def draw_trade_off(curves: Curves, path: PathLike) -> None:
    """The curves of `metrics.trade_off`, against the precision that was asked for."""
    with canvas(path, 9, 2.8) as figure:
        figure.set_layout_engine("constrained")
        answered, information, reached = figure.subplots(1, len(_PANELS), sharex=True)
        for axes, (field, title) in zip((answered, information, reached), _PANELS.items(), strict=True):
            for name, curve in curves.items():
                label, colour, style = _LOOKS[name]
                values = [getattr(scores, field) for scores in curve.values()]
                axes.plot(list(curve), values, style, color=colour, label=label, ms=2.5, lw=1.2)
            axes.set(title=title, xlabel="precision asked for")
        asked = list(curves["graph"])
        reached.plot(asked, asked, color="black", lw=0.5)
        answered.set_ylim(0, 1.03)
        answered.yaxis.set_major_formatter(PercentFormatter(1))
        answered.legend(loc="lower left")
        information.set_ylim(bottom=0)
