"""Textbook Q-learning, for the benchmark: ``blackjack benchmark --agent examples/my_agent.py:MyAgent``."""

import random
from collections import defaultdict


class MyAgent:
    def __init__(self, casino, seed, hit_chance=0.5):
        self.env, self.random, self.hit_chance = casino.make(), random.Random(seed), hit_chance
        self.values = defaultdict(lambda: [0.0] * self.env.action_space.n)
        self.visits = defaultdict(int)
        self.observation, _ = self.env.reset(seed=seed)

    def learn(self, steps):
        for _ in range(steps):
            state = tuple(self.observation[:3])  # total, upcard, soft; it only stands or hits
            action = int(self.random.random() < self.hit_chance)
            self.observation, reward, ended, _, _ = self.env.step(action)
            target = reward if ended else reward + max(self.values[tuple(self.observation[:3])][:2])
            self.visits[state, action] += 1
            self.values[state][action] += (target - self.values[state][action]) / self.visits[state, action]
            if ended:
                self.observation, _ = self.env.reset()

    def policy(self):
        return lambda observation: max((0, 1), key=self.values[tuple(observation[:3])].__getitem__)
