"""Grade accuracy of the BPNN beside a linear fit, on SIMULATED scoring rules.

It shows which kinds of rule seventy rows can teach, and nothing about any real network.
"""

import numpy as np
import torch

from models.assessment import bpnn
from transforms.assessment.groups import GROUPS

SCORED_ROWS, NEW_ROWS = 70, 1000
WEIGHTS = np.array([0.4, 0.3, 0.2, 0.1])

# Each takes four hidden qualities from 0 to 1.
RULES = {
    "mean": lambda u: u.mean(axis=1),
    "weighted": lambda u: u @ WEIGHTS,
    "two readings inverted": lambda u: np.abs(u - [0, 1, 0, 1]) @ WEIGHTS,
    "saturating": lambda u: 1 / (1 + np.exp(-9 * (u @ WEIGHTS - 0.5))),
    "roots and squares": lambda u: u ** [0.5, 2, 0.5, 2] @ WEIGHTS,
    "products": lambda u: 0.7 * u[:, 0] * u[:, 1] + 0.3 * np.sqrt(u[:, 2] * u[:, 3]) + 0.15 * (1 - u[:, 0]),
    "geometric mean": lambda u: (u**WEIGHTS).prod(axis=1),
    "half the worst, half the mean": lambda u: (u.max(axis=1) + u.mean(axis=1)) / 2,
    "lesser of two pairs": lambda u: np.minimum(u[:, :2].mean(axis=1), u[:, 2:].mean(axis=1)),
    "the worst of four": lambda u: u.max(axis=1),
    "best in mid-range": lambda u: 0.5 * np.sin(np.pi * u[:, 0]) + u[:, 1:] @ [0.25, 0.15, 0.1],
}
UNITS = np.array([720, 1, 5e9, 40])


def cases(random, rows):
    """Each case's readings and scores."""
    u = random.random((rows, 4))
    found = {name: (u * UNITS, rule(u)) for name, rule in RULES.items()}
    found["weighted, noise of 0.02"] = (u * UNITS, (u @ WEIGHTS + random.normal(0, 0.02, rows)).clip(0, 1))
    found["skewed readings, scored by their logarithm"] = (np.exp(u * [6, 3, 8, 1]) * UNITS, u @ WEIGHTS)
    skewed = random.lognormal(0, 0.8, (rows, 4))
    found["skewed readings, scored up to a cap"] = (skewed * UNITS, (skewed / 2.5).clip(0, 1) @ WEIGHTS)
    found["skewed readings, scored in proportion"] = (skewed * UNITS, (skewed @ WEIGHTS / 3).clip(0, 1))
    return found


def accuracies(readings, scores, group):
    """The share of new rows that the BPNN, and a linear fit, grade correctly."""
    old, new = slice(SCORED_ROWS), slice(SCORED_ROWS, None)
    guesses = (
        bpnn.predict(bpnn.train(readings[old], scores[old]), readings[new]),
        bpnn.linear_fit(readings[old], scores[old], readings[new]),
    )
    return [(group.grade_numbers(guess) == group.grade_numbers(scores[new])).mean() for guess in guesses]


def textbook_accuracy(readings, scores, group):
    """One sigmoid network of seven hidden units on min-max scaled readings, after 1,000 epochs of Adam."""
    old, new = slice(SCORED_ROWS), slice(SCORED_ROWS, None)
    inputs = torch.tensor((readings - readings[old].min(axis=0)) / np.ptp(readings[old], axis=0)).float()
    labels = torch.tensor(scores[old]).float()
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(4, 7), torch.nn.Sigmoid(), torch.nn.Linear(7, 1), torch.nn.Sigmoid()
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.1, fused=True)
    for _ in range(1000):
        optimiser.zero_grad()
        (network(inputs[old])[:, 0] - labels).square().sum().backward()
        optimiser.step()
    guess = network(inputs[new])[:, 0].detach().numpy()
    return (group.grade_numbers(guess) == group.grade_numbers(scores[new])).mean()


def main(first_seed=100, draws=12):
    results = {}
    for seed in range(first_seed, first_seed + draws):
        for name, case in cases(np.random.default_rng(seed), SCORED_ROWS + NEW_ROWS).items():
            case = (*case, GROUPS[seed % len(GROUPS)])
            results.setdefault(name, []).append([*accuracies(*case), textbook_accuracy(*case)])
    print("| Simulated rule | BPNN | Its worst draw | Trained by Adam | Linear fit |\n|---|--:|--:|--:|--:|")
    for name, draws_of_rule in results.items():
        ours, linear, textbook = np.transpose(draws_of_rule)
        print(
            f"| {name} | {ours.mean():.1%} | {ours.min():.1%} | {textbook.mean():.1%} | {linear.mean():.1%} |"
        )


if __name__ == "__main__":
    main()
