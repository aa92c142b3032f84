"""The base of every widget: controls, and a figure that follows them.

Draw what never changes, then hand over the figure, a `draw` function and the controls:

    @using_your_code()
    def line_explorer(cost) -> Explorer:
        fig, (ax,) = plots.figure()
        ax.scatter(x, y, **plots.POINTS)
        ax.set(xlabel="area (sq ft)", ylabel="price ($1000s)", ylim=(0, 600))

        def draw(slope: float) -> str:
            J = plots.call(cost, np.array([0, slope]), X, y)
            ax.plot(x, slope * x, color=plots.ORANGE)
            return f"J = {J:,.0f}"

        controls = {"slope": slider("slope θ₁", 0, 200, value=50, step=1)}
        return Explorer(fig, draw, controls, alt="A line that turns through the houses.")

`draw` gets each control's value by name, and adds to the axes with the usual calls (`plot`,
`scatter`, `contourf`, `text`, ...). What it adds lasts for one frame, on top of the background.
What it returns is the caption: plain text, and the cheapest place for numbers. Give colours
explicitly, and make legends once, beforehand: `ax.plot([], [], color=..., label=...)`.

The background is rendered once, so limits, ticks and titles are fixed. Axes listed in `rescaled`
are instead rendered whole on each frame (some 30 ms each), and `draw` sets their limits, labels
and title as it likes. Give them typical ones beforehand too, so that the layout leaves room.

Inside `draw`, the student's prints and warnings are dropped, and an exception becomes the caption.
Always decorate the function with `@using_your_code()`, and give it the student's functions:
it is then called again whenever one of them is redefined, and the controls keep their values.
An Explorer shows itself when it is the last value of a cell.

No browser is needed to try one:

    explorer = line_explorer(cost)
    explorer.set(slope=120)                        # redraws once; time this call
    assert explorer.error is None and "J =" in explorer.caption
    Path("frame.png").write_bytes(explorer.png)
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from html import escape
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from glmkit import notes, plots, redefinitions
from glmkit.checking import work
from glmkit.trouble import explain, strict

_IF_DEAD = "If these controls are missing or do nothing, choose Run → Run All Cells."
_OUTDATED = "Your code has changed. Move a control to draw this figure again."
# A cell that only defines a function must not hang on a widget that uses it.
_SECONDS_TO_REBUILD = 3


def _labelled(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "120px"},
        "layout": {"width": "400px"},
    }


def slider(label: str, low: float, high: float, *, value: float, step: float) -> ipywidgets.Widget:
    """An evenly spaced slider. It gives ints if all four numbers are ints."""
    whole = all(isinstance(number, int) for number in (low, high, value, step))
    kind = ipywidgets.IntSlider if whole else ipywidgets.FloatSlider
    decimals = len(np.format_float_positional(step).partition(".")[2])
    return kind(
        value, min=low, max=high, step=step, readout_format=f".{decimals}f", **_labelled(label)
    )


def log_slider(
    label: str, low: float, high: float, *, value: float, step: float = 0.05
) -> ipywidgets.Widget:
    """A slider from `low` to `high` whose every notch multiplies the value by 10**step."""
    ends = {"min": np.log10(low), "max": np.log10(high)}
    return ipywidgets.FloatLogSlider(value, step=step, **ends, **_labelled(label))


def choice(label: str, options: Sequence[Any], *, value: Any = None) -> ipywidgets.Widget:
    """A drop-down list of values, or of (text, value) pairs. It starts on the first by default."""
    start = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=options, **start, **_labelled(label))


class Explorer:
    """Controls above a figure that `draw` repaints whenever one of them moves.

    After each frame, `png` is the picture, `caption` the text below it, and `error` whatever
    `draw` raised, or None.
    """

    def __init__(
        self,
        fig: Figure,
        draw: Callable[..., str | None],
        controls: Mapping[str, ipywidgets.Widget],
        *,
        alt: str,
        rescaled: Sequence[Axes] = (),
    ) -> None:
        self.figure = fig
        self.controls = dict(controls)
        self.png = b""
        self.caption = ""
        self.error: Exception | None = None
        self._draw = draw
        self._alt = alt
        self._rescaled = rescaled
        self._setting = False
        self._call: redefinitions.Call | None = None
        self._built = True
        self._canvas = FigureCanvasAgg(fig)
        self._background = self._render_background()
        self._permanent = {artist for ax in fig.axes for artist in ax.get_children()}

        # One image whose bytes are swapped: an Output widget would blank between frames.
        self._image = ipywidgets.Image(
            layout={"width": f"{plots.shown_width(fig)}px", "max_width": "100%"}
        )
        self._text = ipywidgets.HTML()
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        self.view = ipywidgets.VBox([panel, self._image, self._text])
        for control in controls.values():
            control.observe(self._on_change, "value")
        self._redraw()
        if self.error and strict():
            raise self.error

    def set(self, **values: Any) -> None:
        """Move the named controls, and redraw once."""
        self._setting = True
        try:
            for name, value in values.items():
                self.controls[name].value = value
        finally:
            self._setting = False
        self._update()

    def follow(self, build: "partial[Explorer]", names: dict[str, Any]) -> None:
        """Use `build` to make the figure again when its functions change in the notebook."""
        self._call = redefinitions.Call(build, names)
        self._call.after_each_cell(self._after_cell)

    def _on_change(self, _change: object) -> None:
        if not self._setting:
            self._update()

    def _after_cell(self) -> None:
        if self._call and self._call.outdated():
            self._update(work.Meter(0, least_seconds=_SECONDS_TO_REBUILD))

    def _update(self, limit: AbstractContextManager[None] | None = None) -> None:
        try:
            with limit or nullcontext():
                if self._call and (self._call.outdated() or not self._built):
                    self._built = False
                    with plots.quietly():
                        self._take_figure(self._call.again())
                    self._built = True
                self._redraw()
        except (work.Stopped, KeyboardInterrupt) as stop:
            self._discard_frame()
            self.caption = _OUTDATED if isinstance(stop, work.Stopped) else "Interrupted."
            self._show(picture=False)
        except Exception as error:
            self.caption, self.error = _complaint(error), error
            self._show(picture=False)

    def _take_figure(self, new: "Explorer") -> None:
        self.figure, self._draw, self._rescaled = new.figure, new._draw, new._rescaled
        self._canvas, self._background, self._permanent = (
            new._canvas,
            new._background,
            new._permanent,
        )
        for widget in [new.view, *new.view.children, *new.controls.values()]:
            widget.close()

    def _render_background(self) -> Any:
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        for ax in self.figure.axes:
            ax.set_autoscale_on(ax in self._rescaled)
            ax.set_animated(ax in self._rescaled)
        self._canvas.draw()
        return self._canvas.copy_from_bbox(self.figure.bbox)

    def _redraw(self) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        with plots.quietly():
            try:
                self.caption, self.error = self._draw(**values) or "", None
                self._paint()
            except Exception as error:
                self.caption, self.error = _complaint(error), error
                self._paint_background_only()
            self._discard_frame()
        self.png = self._image.value = plots.canvas_png(self._canvas)
        self._show(picture=True)

    def _show(self, picture: bool) -> None:
        self._image.layout.visibility = "visible" if picture else "hidden"
        edge = plots.ORANGE if self.error else "transparent"
        # An Image widget has no alt text, and with a tooltip JupyterLab fails to render it.
        self._text.value = (
            f'<div role="img" aria-label="{escape(self._alt)}"></div>'
            f'<div role="status" style="white-space: pre-wrap; line-height: 1.5; min-height: 3em;'
            f' padding-left: 8px; border-left: 4px solid {edge}">'
            f"{notes.markup(self.caption)}</div>"
        )

    def _added_to(self, ax: Axes) -> list[Any]:
        return [artist for artist in ax.get_children() if artist not in self._permanent]

    def _paint(self) -> None:
        self._canvas.restore_region(self._background)
        for ax in self.figure.axes:
            artists = [ax] if ax in self._rescaled else self._added_to(ax)
            for artist in sorted(artists, key=lambda artist: artist.get_zorder()):
                self.figure.draw_artist(artist)

    def _paint_background_only(self) -> None:
        self._discard_frame()
        try:
            self._paint()
        except (ArithmeticError, ValueError):  # Limits so wild that no ticks can be placed.
            self._canvas.restore_region(self._background)

    def _discard_frame(self) -> None:
        for ax in self.figure.axes:
            for artist in self._added_to(ax):
                artist.remove()
            ax.containers.clear()
        for ax in self._rescaled:
            ax.relim()

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, with a still picture for viewers that have no kernel."""
        still, metadata = plots.picture(
            self.png, plots.shown_width(self.figure), f"{self._alt}\n{self.caption}"
        )
        # Built here, because the widgets of ipywidgets 7, as on Colab, have no such method.
        view = {"version_major": 2, "version_minor": 0, "model_id": self.view.model_id}
        return {"application/vnd.jupyter.widget-view+json": view} | still, metadata

    def _ipython_display_(self) -> None:
        """The widget, and below it plain output that outlives the kernel."""
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        small = f'<small style="opacity:.7">{_IF_DEAD}</small>'
        display({"text/html": small, "text/plain": _IF_DEAD}, raw=True)


def _complaint(error: Exception) -> str:
    return str(error) if isinstance(error, plots.UnusableResult) else explain(error)
