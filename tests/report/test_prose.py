import re

import numpy as np
import pytest

import certify
from certify.model.games.learning import RULES
from certify.model.problem import Problem
from certify.report.prose import games

from .support import ROCK_PAPER_SCISSORS, problem, stated, under

MOVES = [[[[0.9, 0.1], [0.5, 0.5]], [[0.25, 0.75], [0, 1]]], [[[1, 0], [1, 0]], [[1, 0], [0.5, 0.5]]]]
REWARDS = np.arange(16).reshape(2, 2, 2, 2)


def said(problem):
    return " ".join(stated(problem).replace("&=", "=").split())


def altered(problem, table, **entries):
    statement = problem.statement
    return Problem.from_statement(statement.replace(**{table: statement.data[table] | entries}))


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_is_named(rule):
    assert games.RULES[rule].format(direction="ascent") in said(under(rule))


def test_a_matrix_game_reads_as_one():
    text = said(under("logit"))
    assert r"$u_{1} = x^{\top} A y$ and $u_{2} = -x^{\top} A y$" in text
    assert r"0 & -1 & 1 \\ 1 & 0 & -1 \\ -1 & 1 & 0" in text
    assert r"temperature $\tau = 0.5$" in text and r"x, y \in \Delta_{3}$" in text and "grad" not in text


def test_three_players_have_a_matrix_for_each_action_of_the_third():
    text = said(certify.Game.from_arrays(*np.arange(24).reshape(3, 2, 2, 2)).problem("replicator"))
    assert "three-player" in text
    assert r"A^{(2)}_{\cdot,\cdot,2} = \left(\begin{array}{@{}rr@{}}9 & 11 \\ 13 & 15\end" in text


def test_a_rule_that_was_altered_is_not_named():
    text = said(altered(under("logit"), "dynamics", x1="weight_x1/total_x1 - 2*x1"))
    assert "logit" not in text and "game" not in text and r"\mathrm{total}_{x_{1}} =" in text


def test_a_region_is_a_simplex_only_if_its_bounds_say_so():
    floors = certify.Simplex("x1, x2, x3", floor=0.1) * certify.Simplex("y1, y2, y3", floor=0.2)
    game = certify.Game.from_arrays(ROCK_PAPER_SCISSORS).problem("replicator", region=floors)
    assert r"x \in \Delta_{3}(0.1)" in said(game) and r"y \in \Delta_{3}(0.2)" in said(game)
    text = said(altered(game, "region", x1=["0.1", "0.5"]))
    assert r"x \in \Delta" not in text and r"x_{1} \in [0.1, 0.5]" in text and r"x_{3} \ge 0.1" in text


def test_a_box_is_a_product():
    box = problem(dict.fromkeys("xyz", "0"), {"x": ["0", "1"], "y": ["0", "1"], "z": ["-2", "2"]})
    assert r"\mathbf{w} = (x, y, z)" in said(box) and r"T = [0, 1]^{2} \times [-2, 2]" in said(box)


def markov(policy, moves=MOVES, rewards=REWARDS, **keywords):
    game = certify.Game.markov(moves, rewards, discount=0.9, start=[0.25, 0.75], policy=policy)
    return game.problem("gradient", region=dict.fromkeys(game.variables, (0, 1)), **keywords)


@pytest.mark.parametrize("policy", ["direct", "softmax"])
def test_a_markov_game_shows_its_data_and_not_its_elimination(policy):
    text = said(markov(policy)).replace(r"\left(\begin{array}{@{}rr@{}}", "")
    assert r"R^{(2)}(s_{0}) = 8 & 9 \\ 10 & 11" in text and r"P(s_{0} \mid s_{0}) = 0.9 & 0.5 \\ 0.25 & 0" in text
    assert r"\gamma = 0.9" in text and "drawn from $(0.25," in text and "visits" not in text
    assert ("sigmoid" in text) == (policy == "softmax")


def test_a_markov_game_with_three_actions():
    text = said(markov("softmax", np.full((2, 3, 2, 2), 0.5), np.arange(24).reshape(2, 2, 3, 2)))
    assert r"action $a = 0, \dots, 2$ with probability proportional to $\exp(x_{k,a})$" in text


def test_values_that_were_altered_are_not_called_those_of_a_markov_game():
    text = said(altered(markov("direct"), "definitions", leave0="1 + move0_1"))
    assert "Markov" not in text and "visits" in text


def test_a_step_of_the_elimination_that_the_region_uses_is_defined():
    text = said(markov("direct", constraints=["leave0 >= 0.2"]))
    assert r"\mathrm{leave}_{0} =" in text and r"\mathrm{move}_{0{,}1} =" in text


def test_only_shares_that_derivatives_hold_apart_are_said_to_be():
    (shares,) = re.findall(r"Here (.*) but derivatives treat", said(under("optimistic")))
    assert "x_{3} =" in shares and "prev" not in shares


def test_an_index_is_no_subscript_of_the_users():
    names = ["x1", "x2", "x3", "x_i"]
    text = said(problem({x: f"-{x}" for x in names}, {x: ["0", "1"] for x in names}))
    assert r"-x_{\tilde{i}} \quad (\tilde{i} = 1, 2, 3)" in text


def test_every_name_that_is_held_apart_is_said_to_be():
    payoff = certify.Game({"x": "independent(x**2)"}).problem(region={"x": (1, 2)})
    assert "Here $u_{1} = x^{2}$, but derivatives treat this" in said(payoff)
    tables = {"family": {"h": (1, 2)}, "parameters": {"c": "independent(h)"}}
    constant = certify.Problem({"x": "at(c, h = 0)"}, {"x": (1, 2)}, **tables)
    assert "Here $c = h$, but derivatives treat this as a variable of its own, as do substitutions" in said(constant)


def test_a_markov_game_is_named_only_if_no_derivative_leaves_its_simplices():
    game = certify.Game.markov(np.ones((1, 3, 1)), [[[1, 2, 4]]], 0.9, [1], "direct")
    assert "Markov" in said(game.problem("replicator")) and "1 & 2 & 4" in said(game.problem("replicator"))
    assert "Markov" not in said(game.problem("replicator", holds="diff(u1, x0_0) >= 0"))
    values = dict.fromkeys(["q_x0_0", "q_x0_1", "q_x0_2"], (0, 50))
    assert "Markov" not in said(game.problem("q_learning", temperature=1, region=values))
