"""Random Markov decision processes, and a tabular Q-learner in each. Everything is batched."""

import numpy as np

from heedful.online.gpt import ACTIONS, STATES

ALPHA, GAMMA = 0.1, 0.9
FAMILIES = {
    "peaked": (5, 5),
    "bimodal": (0.5, 0.5),
    "uniform": (1, 1),
    "sparse": (0.5, 4),
    "dense": (4, 1.5),
    "bernoulli": (1, 1),
}
"""The Beta distribution of each (state, action)'s reward; for "bernoulli", of its chance of paying 1."""
CONCENTRATIONS = (0.1, 1, 5)


class Worlds:
    """Tables are padded to 8 states and 4 actions. In one world of four, some states end an episode."""

    def __init__(self, rng: np.random.Generator, count: int, actions: int = ACTIONS) -> None:
        self.rng, self.rows = rng, np.arange(count)
        self.n_states, self.n_actions, self.family, self.state = np.zeros((4, count), dtype=np.int64)
        self.moves = np.zeros((count, STATES, ACTIONS, STATES))  # Cumulative probabilities.
        self.rewards, self.q = np.zeros((2, count, STATES, ACTIONS))
        self.ends = np.zeros((count, STATES), dtype=bool)
        self.epsilon = np.zeros(count)
        for row in range(count):
            self.redraw(row, actions)

    def redraw(self, row: int, actions: int) -> None:
        rng = self.rng
        states = self.n_states[row] = rng.integers(2, STATES + 1)
        self.n_actions[row] = rng.integers(2, actions + 1)
        self.family[row] = rng.integers(len(FAMILIES))
        a, b = list(FAMILIES.values())[int(self.family[row])]
        self.rewards[row] = rng.beta(a, b, (STATES, ACTIONS))
        moves = rng.dirichlet(np.full(states, rng.choice(CONCENTRATIONS)), (STATES, ACTIONS))
        self.moves[row] = 1
        self.moves[row, ..., : states - 1] = moves.cumsum(-1)[..., :-1]
        self.ends[row] = (rng.random(STATES) < 0.25) & (rng.random() < 0.25)
        self.ends[row, 0] = False
        self.q[row] = np.where(np.arange(ACTIONS) < self.n_actions[row], 0, -np.inf)
        self.state[row], self.epsilon[row] = 0, rng.random()

    @property
    def values(self) -> np.ndarray:
        """The table's row for the state that each world is in."""
        return self.q[self.rows, self.state]

    def explore(self, values: np.ndarray) -> np.ndarray:
        """An epsilon-greedy action in each world, ties broken at random. values: (worlds, actions)."""
        best = values == values.max(1, keepdims=True)
        greedy = (best * (1 + self.rng.random(values.shape))).argmax(1)
        exploring = self.rng.random(len(values)) < self.epsilon
        return np.where(exploring, self.rng.integers(self.n_actions), greedy)

    def step(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Act on `values` and update the table.

        Returns rows of (state, action, next state, reward, terminated), and the table's values for
        the next state before the update.
        """
        rows, state = self.rows, self.state
        action = self.explore(values)
        move, coin = self.rng.random((2, len(rows)))
        following = (self.moves[rows, state, action] <= move[:, None]).sum(1)
        reward = self.rewards[rows, state, action]
        reward = np.where(self.family == list(FAMILIES).index("bernoulli"), coin < reward, reward)
        ended, ahead = self.ends[rows, following], self.q[rows, following]
        target = reward + GAMMA * ahead.max(1) * ~ended
        self.q[rows, state, action] += ALPHA * (target - self.q[rows, state, action])
        self.state = np.where(ended, 0, following)
        return np.column_stack([state, action, following, reward, ended]).astype(np.float32), ahead
