"""Hopfield networks as students write them, and bugs to plant in them."""

import numpy as np


def store_outer(patterns):
    n = len(patterns[0])
    w = np.zeros((n, n))
    for p in patterns:
        w += np.outer(p, p)
    np.fill_diagonal(w, 0)
    return w


def store_loops(patterns):
    n = len(patterns[0])
    w = [[0] * n for _ in range(n)]
    for i in range(n):
        for j in range(i + 1, n):
            for p in patterns:
                w[i][j] += p[i] * p[j] / n
            w[j][i] = w[i][j]
    return w


def store_product(patterns):
    return patterns.T @ patterns


def update_together(w, state):
    return np.where(w @ state >= 0, 1, -1)


def update_loops(w, state):
    new = list(state)
    for i in range(len(state)):
        h = 0
        for j in range(len(state)):
            h += w[i][j] * state[j]
        if h != 0:
            new[i] = 1 if h > 0 else -1
    return new


def update_in_turn(w, state):
    s = state.copy()
    for i in range(len(s)):
        s[i] = 1 if w[i] @ s >= 0 else -1
    return s


def energy_product(w, state):
    return -0.5 * state @ w @ state


def energy_pairs(w, state):
    e = 0
    for i in range(len(state)):
        for j in range(i):
            e -= w[i][j] * state[i] * state[j]
    return e


RIGHT = {
    "outer products": (store_outer,),
    "loops, over N": (store_loops,),
    "kept diagonal": (store_product,),
    "kept diagonal, over N": (store_product, "@ patterns", "@ patterns / patterns.shape[1]"),
    "over the number of patterns": (store_outer, "return w", "return w / len(patterns)"),
    "minus P times I": (store_outer, "np.fill_diagonal(w, 0)", "w -= len(patterns) * np.eye(n)"),
    "ties go up": (update_together,),
    "ties go down": (update_together, ">= 0", "> 0"),
    "ties keep": (update_loops,),
    "in turn": (update_in_turn,),
    "in turn, in place": (update_in_turn, "state.copy()", "state"),
    "in turn, in random order": (
        update_in_turn,
        "range(len(s))",
        "np.random.default_rng(1).permutation(len(s))",
    ),
    "energy": (energy_product,),
    "energy over pairs": (energy_pairs,),
    "energy without a half": (energy_product, "-0.5 * ", "-"),
}

WRONG = {
    "0 and 1 in Hebb": ("zero_one_states", store_outer, "outer(p, p)", "outer(p > 0, p > 0)"),
    "2p - 1 of -1 and 1": ("converted_twice", store_outer, "outer(p, p)", "outer(2 * p - 1, 2 * p - 1)"),
    "last pattern only": ("last_pattern_only", store_outer, "w +=", "w ="),
    "first pattern only": ("skipped_pattern", store_outer, "in patterns", "in patterns[:1]"),
    "dot for outer": ("not_outer_product", store_outer, "np.outer(p, p)", "p.T @ p"),
    "product the wrong way": ("transposed", store_product, "patterns.T @ patterns", "patterns @ patterns.T"),
    "half the matrix": ("half_filled", store_loops, "w[j][i] = w[i][j]", "pass"),
    "sum for product": ("added_states", store_loops, "p[i] * p[j]", "(p[i] + p[j])"),
    "whole-number division": ("whole_numbers", store_loops, "/ n", "// n"),
    "starts from ones": ("wrong_start", store_outer, "np.zeros", "np.ones"),
    "minus I only": ("wrong_diagonal", store_outer, "np.fill_diagonal(w, 0)", "w -= np.eye(n)"),
    "weights negated": ("flipped_sign", store_outer, "w +=", "w -="),
    "synchronous in place": ("in_place", update_loops, "list(state)", "state"),
    "synchronous on a copy, in place": ("in_place", update_loops, "* state[j]", "* new[j]"),
    "np.sign leaves zeros": (
        "zero_state",
        update_together,
        "where(w @ state >= 0, 1, -1)",
        "sign(w @ state)",
    ),
    "off is 0": ("zero_one_states", update_together, "1, -1", "1, 0"),
    "signs swapped": ("flipped_sign", update_together, "1, -1", "-1, 1"),
    "no sign": ("missing_sign", update_together, "np.where(w @ state >= 0, 1, -1)", "w @ state"),
    "own state in the field": ("own_state", update_loops, "* state[j]", "* state[i]"),
    "field not reset": ("running_total", update_loops, "        h = 0", "        h = h if i else 0"),
    "in turn from the old state": ("old_states", update_in_turn, "w[i] @ s", "w[i] @ state"),
    "last node skipped": ("skipped_node", update_in_turn, "range(len(s))", "range(len(s) - 1)"),
    "energy without the minus": ("flipped_sign", energy_product, "-0.5", "0.5"),
    "pairs halved again": ("halved_twice", energy_pairs, "return e", "return e / 2"),
    "energy with one state": ("one_state", energy_pairs, " * state[j]", ""),
    "energy of the last pair": ("last_pair_only", energy_pairs, "e -= ", "e = -"),
}
