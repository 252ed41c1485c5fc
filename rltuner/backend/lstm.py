"""One LSTM layer in TensorFlow, on the fused kernel.

The fused backward kernel adds up the weights' gradient step by step. For large layers and small batches that
costs more than the arithmetic, so they get a backward pass whose loop carries only the recurrence and leaves
the rest to two large products.
"""

from typing import Any

from rltuner.backend.quiet import Tensor, tf

_LARGE_KERNEL = 65_000  # weights


def lstm(inputs: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """Outputs [steps, batch, units] from `inputs` [steps, batch, width], from a zero state."""
    if kernel.shape[0] * kernel.shape[1] < _LARGE_KERNEL:
        return _fused(inputs, _cell_arguments(kernel, bias)).h
    return tf.custom_gradient(_with_own_gradient)(inputs, kernel, bias)


def _cell_arguments(kernel: Tensor, bias: Tensor) -> dict[str, Any]:
    unused = tf.zeros([bias.shape[0] // 4])
    return {"w": kernel, "b": bias, "wci": unused, "wcf": unused, "wco": unused, "use_peephole": False}


def _fused(inputs: Tensor, cell: dict[str, Any]) -> Any:
    steps, zero = tf.shape(inputs, tf.int64)[0], tf.zeros([tf.shape(inputs)[1], cell["wci"].shape[0]])
    return tf.raw_ops.BlockLSTM(
        seq_len_max=steps, x=inputs, cs_prev=zero, h_prev=zero, forget_bias=0.0, cell_clip=-1.0, **cell
    )


def _with_own_gradient(inputs: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    width, units = inputs.shape[2], bias.shape[0] // 4
    common = _cell_arguments(kernel, bias)
    run = _fused(inputs, common)

    def gradients(d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        steps, batch = tf.shape(inputs)[0], tf.shape(inputs)[1]
        zero = tf.zeros([batch, units])
        recurrent, no_inputs = tf.transpose(kernel[width:]), inputs[0]
        earlier_cells = tf.concat([zero[None], run.cs[:-1]], axis=0)

        def back(step: Tensor, d_hidden: Tensor, d_cell: Tensor, d_gates: Tensor) -> tuple[Tensor, ...]:
            begin, end, stride = step[None], step[None] + 1, tf.constant([1])

            def now(values: Tensor) -> Tensor:
                return tf.raw_ops.StridedSlice(input=values, begin=begin, end=end, strides=stride, shrink_axis_mask=1)

            cell = tf.raw_ops.LSTMBlockCellGrad(
                x=no_inputs,  # like h_prev, read only for its shape
                h_prev=zero,
                cs_prev=now(earlier_cells),
                cs_grad=d_cell,
                h_grad=d_hidden + now(d_outputs),
                **{name: now(getattr(run, name)) for name in ("i", "cs", "f", "o", "ci", "co")},
                **common,
            )
            return step - 1, cell.dicfo @ recurrent, cell.cs_prev_grad, d_gates.write(step, cell.dicfo)

        start = (steps - 1, zero, zero, tf.TensorArray(tf.float32, steps))
        d_gates = tf.reshape(tf.while_loop(lambda step, *_: step >= 0, back, start)[3].stack(), [-1, 4 * units])
        d_kernel = [
            tf.matmul(tf.reshape(inputs, [-1, width]), d_gates, transpose_a=True),
            tf.matmul(tf.reshape(run.h[:-1], [-1, units]), d_gates[batch:], transpose_a=True),
        ]
        d_inputs = tf.reshape(tf.matmul(d_gates, kernel[:width], transpose_b=True), [steps, batch, width])
        return d_inputs, tf.concat(d_kernel, axis=0), tf.reduce_sum(d_gates, axis=0)

    return run.h, gradients
