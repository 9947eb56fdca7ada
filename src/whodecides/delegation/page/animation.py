"""An animation of one game."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from whodecides._support.files import PathLike, writing
from whodecides.delegation.page.maps import grid_figure
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import Game

_MOST_FRAMES = 100


def animate_game(path: PathLike, team: Team, name: str, game: Game) -> None:
    """A GIF. The dot takes the colour of the agent that moved it there. Long games skip steps."""
    rows, columns = team.grid.cells[team.cell_of_state[[*game.states, game.final_state]]].T
    figure, _ = grid_figure(team.grid, f"A game under {name}")
    axes, canvas = figure.axes[0], FigureCanvasAgg(figure)
    (trail,) = axes.plot([], [], color="black", linewidth=1.5, animated=True)
    (dot,) = axes.plot([], [], "o", markersize=14, markeredgecolor="black", animated=True)
    caption = axes.set_title(" ", loc="right", animated=True)
    canvas.draw()
    backdrop, frames, length = canvas.copy_from_bbox(figure.bbox), [], len(game.actions)
    for step in np.unique(np.linspace(0, length, _MOST_FRAMES).round().astype(int)):
        agent = game.actions[step - 1]
        trail.set_data(columns[: step + 1], rows[: step + 1])
        dot.set(data=([columns[step]], [rows[step]]), color=AGENT_COLOURS[agent] if step else "w")
        caption.set_text(f"Step {step}: agent {agent + 1}" if step else "Start")
        canvas.restore_region(backdrop)
        for artist in (trail, dot, caption):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    pauses = [250 if length < 50 else 120] * (len(frames) - 1) + [1500]
    with writing(path) as draft:
        frames[0].save(draft, save_all=True, append_images=frames[1:], duration=pauses, loop=0)
