"""The gridworld for Gymnasium: `gymnasium.make("heedful.lab.latent.environment:heedful/LatentGridworld-v0")`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from heedful.errors import InputError
from heedful.lab.latent import mazes as layout
from heedful.lab.latent.gridworld import Gridworld

ID = "heedful/LatentGridworld-v0"
Observation = dict[str, Any]


class LatentGridworld(gymnasium.Env[Observation, Any]):
    """The view is 15 by 15 RGB pixels or, with `pixels=False`, 5 by 5 indices into `mazes.CHARACTERS`.

    Reaching a goal earns 1. `layout_seed` fixes the mazes; `reset(seed=...)` draws among them. The other settings
    are `Gridworld`'s.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}

    def __init__(
        self,
        mazes: int = 100,
        rooms: int = 5,
        layout_seed: int = 0,
        pixels: bool = True,
        split: str = "train",
        goals: int = 5,
        limit: int = 60,
        zipf: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        if split not in ("train", "trained", "latent") or not 1 <= goals <= layout.LATENT or limit < 1:
            raise InputError("split is train, trained or latent; goals is from 1 to 5; limit is at least 1.")
        self.mazes, self.pixels, self.render_mode = (
            layout.generate(mazes, rooms, layout_seed),
            pixels,
            render_mode,
        )
        self.settings: dict[str, Any] = {"split": split, "goals": goals, "limit": limit, "zipf": zipf}
        side = layout.VIEW
        shape, high = ((3 * side, 3 * side, 3), 255) if pixels else ((side, side), len(layout.CHARACTERS) - 1)
        view = spaces.Box(0, high, shape, np.uint8)
        self.observation_space = spaces.Dict({"view": view, "goal": spaces.Discrete(layout.OBJECTS)})
        self.action_space = spaces.Discrete(len(layout.MOVES))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world = Gridworld(self.mazes, 1, self.np_random, **self.settings)
        return self._observe(), {"maze": int(self.world.maze[0])}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise InputError(f"An action is a whole number from 0 to 7, not {action!r}.")
        world, actions = self.world, np.array([action])
        if world.done[0] + 1 < world.goals:
            reached, last = bool(world.step(actions).reached[0]), False
        else:  # The last observation is of this episode, where the batched form would start the next.
            reached, last = bool(world.move(actions)[0]), True
        late = last and not reached and bool(world.steps[0] >= world.limit)
        return self._observe(), float(reached), last and reached, late, {"maze": int(world.maze[0])}

    def render(self) -> Any:
        grid = self.mazes.grids[self.world.maze[0]].copy()
        grid[tuple(self.world.square[0])] = layout.AGENT
        if self.render_mode == "ansi":
            return "\n".join("".join(layout.CHARACTERS[square] for square in row) for row in grid)
        return layout.pixels(grid) if self.render_mode else None

    def _observe(self) -> Observation:
        view = self.world.view()[0]
        return {
            "view": layout.pixels(view) if self.pixels else view.astype(np.uint8),
            "goal": self.world.goal[0],
        }


gymnasium.register(ID, f"{__name__}:LatentGridworld")
