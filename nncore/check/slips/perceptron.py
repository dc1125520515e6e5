"""One pass of the perceptron rule over the rows. Given: w, b, xs, ts and lr."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np

from nncore.activations import sigmoid
from nncore.arrays import Array
from nncore.check.calculation import Calculation, Formula, Slip, Topic, change, convention


def _one_pass(c: Calculation, rows: Iterable[int]) -> tuple[Array, float]:
    w, b = c.w, c.b
    for i in rows:
        row = c.at(i=i, w=w, b=b) if c.online else c.at(i=i)
        w, b = (c.w, c.b) if row.starts_again else (w, b)
        w, b = w + row.dw / c.divisor_w, b + row.db / c.divisor_b
        if row.ends_pass:
            break
    return w, b


FORMULAS: dict[str, Formula] = {
    # Of row number i. Whichever labels are given, t and y are −1 or +1.
    "x": lambda c: c.xs[c.i],
    "t": lambda c: 1 if c.ts[c.i] > 0 else -1,
    "u": lambda c: c.x @ c.w + c.sign_of_b * c.b,
    "tie": lambda c: 1,
    "y": lambda c: np.sign(c.u) if abs(c.u) > 1e-12 else c.tie,
    "error": lambda c: (c.t - c.y) / 2,  # t on a wrong row, and otherwise 0
    "step": lambda c: c.lr * c.factor * c.error,
    "dw": lambda c: c.step * c.x,
    "db": lambda c: c.step * c.sign_of_b,
    "starts_again": lambda c: False,
    "ends_pass": lambda c: False,
    # Of the pass.
    "online": lambda c: True,
    "factor": lambda c: 1,
    "sign_of_b": lambda c: 1,
    "divisor": lambda c: 1,
    "divisor_w": lambda c: c.divisor,
    "divisor_b": lambda c: c.divisor,
    "rows": lambda c: range(len(c.xs)),
    "orders": lambda c: [c.rows],
    "results": lambda c: [_one_pass(c, rows) for rows in c.orders],
    "us": lambda c: [c.at(i=i).u for i in range(len(c.xs))],  # with the starting weights
    "new_w": lambda c: c.results[0][0],
    "new_b": lambda c: c.results[0][1],
}

CONVENTIONS = (
    (
        convention("online", "An update after each row"),
        convention("batch", "One update for all rows, as a sum", online=lambda c: False),
        convention(
            "batch_mean",
            "One update for all rows, as a mean",
            online=lambda c: False,
            divisor=lambda c: len(c.xs),
        ),
        convention(
            "shuffled", "An update after each row, in another order", orders=lambda c: permutations(c.rows)
        ),
    ),
    (
        convention("tie_up", "A sum of exactly 0 fires"),
        convention("tie_down", "A sum of exactly 0 does not fire", tie=lambda c: -1),
        convention("tie_wrong", "A sum of exactly 0 always counts as wrong", tie=lambda c: -c.t),
        convention("tie_zero", "A sum of exactly 0 gives the output 0", tie=lambda c: 0),
    ),
    (
        convention("single", "A wrong row moves w by lr × x"),
        convention("double", "A wrong row moves w by 2 × lr × x, as t − y is ±2", factor=lambda c: 2),
    ),
    (
        convention("bias", "The bias is added"),
        convention("threshold", "b is a threshold, which is subtracted", sign_of_b=lambda c: -1),
    ),
)

SLIPS = (
    Slip(
        "flipped_error",
        "Moving the weights the wrong way",
        "Add lr × (t − y) × x, so that the sum moves towards the target.",
        change(step=lambda c: -c.lr * c.factor * c.error),
        change(dw=lambda c: -c.step * c.x),
    ),
    Slip(
        "forgotten_bias",
        "Leaving the bias out of the sum",
        "The sum is the weighted inputs plus the bias.",
        change(u=lambda c: c.x @ c.w),
        change(u=lambda c: c.x @ c.w, db=lambda c: 0),
    ),
    Slip(
        "bias_not_updated",
        "Not updating the bias",
        "The bias is a weight on an input of 1, and learns like the others.",
        change(db=lambda c: 0),
    ),
    Slip(
        "flipped_bias",
        "A flipped sign on the bias",
        "A bias that is added to the sum must be updated with the same sign as the weights.",
        change(db=lambda c: -c.step * c.sign_of_b),
    ),
    Slip(
        "bias_for_each_input",
        "Adding or updating the bias once for each input",
        "There is one bias for all the inputs, and it is not multiplied by them.",
        change(db=lambda c: c.step * len(c.x)),
        change(u=lambda c: (c.x * c.w + c.b).sum()),
        change(db=lambda c: c.step * c.x.sum()),
        change(db=lambda c: c.step * c.x[0]),
    ),
    Slip(
        "missing_rate",
        "Leaving out the learning rate",
        "The updates of the weights and of the bias are both multiplied by it.",
        change(step=lambda c: c.factor * c.error),
        change(db=lambda c: c.step / c.lr),
        change(dw=lambda c: c.step / c.lr * c.x),
    ),
    Slip(
        "rate_twice",
        "Multiplying by the learning rate twice",
        "Each update has it once.",
        change(step=lambda c: c.lr**2 * c.factor * c.error),
    ),
    Slip(
        "missing_input",
        "Not multiplying the update by the input",
        "Each weight moves in proportion to its own input.",
        change(dw=lambda c: c.step + 0 * c.x),
        change(dw=lambda c: c.step * c.w),
    ),
    Slip(
        "missing_direction",
        "Updating in the same direction for both classes",
        "Add the input when the neuron should have fired, and subtract it when it should not.",
        change(step=lambda c: c.lr * c.factor * abs(c.error)),
        change(dw=lambda c: abs(c.step) * c.x),
        change(db=lambda c: abs(c.step)),
    ),
    Slip(
        "updates_right_rows",
        "Updating on rows that are already right",
        "The perceptron learns only from its mistakes.",
        change(error=lambda c: c.t),
        change(error=lambda c: c.ts[c.i]),
        change(error=lambda c: c.t * (c.y == c.t)),
        change(db=lambda c: c.lr * c.t),
        change(dw=lambda c: c.lr * c.t * c.x),
    ),
    Slip(
        "flipped_step",
        "A step function that fires on negative sums",
        "The neuron fires when its sum is positive.",
        change(y=lambda c: -np.sign(c.u) if c.u else c.tie),
    ),
    Slip(
        "wrong_threshold",
        "Comparing the sum with 0.5",
        "The step is at 0. The bias does the work of a threshold.",
        change(y=lambda c: np.sign(c.u - 0.5) or c.tie),
    ),
    Slip(
        "missing_step",
        "Using the sum, or a smooth function of it, in place of the step",
        "That is the delta rule. The perceptron rule applies the step function first.",
        change(error=lambda c: c.ts[c.i] - c.u),
        change(error=lambda c: (c.ts[c.i] - c.u) / 2),
        change(error=lambda c: (c.ts[c.i] - c.u) * (c.y != c.t)),
        change(error=lambda c: c.t * (c.u != c.ts[c.i])),
        change(error=lambda c: c.ts[c.i] - sigmoid(c.u)),
        change(error=lambda c: (c.ts[c.i] - np.tanh(c.u)) / 2),
    ),
    Slip(
        "tie_never_wrong",
        "Counting a sum of exactly 0 as right for both classes",
        "From zero weights, nothing is then ever learned. Use t × u <= 0.",
        change(tie=lambda c: c.t),
    ),
    Slip(
        "mixed_labels",
        "Mixing the labels 0 and 1 with −1 and +1",
        "Targets and outputs need the same two values, and the rule lr × t × x needs −1 and +1.",
        change(error=lambda c: (c.t > 0) * (c.y != c.t)),
        change(error=lambda c: c.t - (c.y > 0)),
        change(error=lambda c: (c.t - (c.y > 0)) / 2),
        change(error=lambda c: (c.t > 0) - c.y),
        change(error=lambda c: c.t * (c.t != (c.y > 0))),
    ),
    Slip(
        "last_row_only",
        "Counting only the last row",
        "Every row makes its own update, which is added to the updates before it.",
        change(rows=lambda c: [len(c.xs) - 1]),
        change(starts_again=lambda c: True),
        change(starts_again=lambda c: c.error != 0),
        change(db=lambda c: c.step * (c.i == len(c.xs) - 1)),
    ),
    Slip(
        "ends_early",
        "Stopping at the first row, or at the first mistake",
        "Check that the return comes after the loop.",
        change(ends_pass=lambda c: True),
        change(ends_pass=lambda c: c.error != 0),
        change(ends_pass=lambda c: c.error == 0),
        on_paper=False,
    ),
    Slip(
        "skipped_row",
        "Leaving out the first or the last row",
        "Check where the loop over the rows starts and ends.",
        change(rows=lambda c: range(len(c.xs) - 1)),
        change(rows=lambda c: range(1, len(c.xs))),
        on_paper=False,
    ),
    Slip(
        "skipped_weight",
        "Leaving out some of the weights",
        "Every weight is in the sum, and is updated. In code, check the loop's ends and its +=.",
        change(dw=lambda c: c.step * np.append(c.x[:-1], 0)),
        change(dw=lambda c: c.step * np.append(0, c.x[1:])),
        change(dw=lambda c: c.step * c.x * (np.arange(len(c.x)) == 0)),
        change(u=lambda c: c.x[:-1] @ c.w[:-1] + c.b),
        change(u=lambda c: c.x[1:] @ c.w[1:] + c.b),
        change(u=lambda c: c.x[-1] * c.w[-1] + c.b),
    ),
    Slip(
        "updated_early",
        "Scoring the row again between the weights' update and the bias's",
        "Find the error once, and use it for both.",
        change(db=lambda c: c.at(w=c.w + c.dw).step),
        change(dw=lambda c: c.at(b=c.b + c.db).step * c.x),
    ),
    Slip(
        "weights_replaced",
        "Replacing the weights by the update",
        "Add the update to the old weights.",
        change(dw=lambda c: c.step * c.x - c.w * (c.error != 0), db=lambda c: c.step - c.b * (c.error != 0)),
        change(dw=lambda c: c.step * c.x - c.w * (c.error != 0)),
        change(db=lambda c: c.step - c.b * (c.error != 0)),
        change(dw=lambda c: c.step * c.x - c.w),
        change(db=lambda c: c.step - c.b),
    ),
    Slip(
        "sum_and_mean",
        "Mixing a sum and a mean over the rows",
        "Divide the updates of both the weights and the bias by the number of rows, or divide neither.",
        change(divisor_b=lambda c: len(c.xs)),
        change(divisor_w=lambda c: len(c.xs)),
    ),
)

PERCEPTRON = Topic(FORMULAS, CONVENTIONS, SLIPS)
