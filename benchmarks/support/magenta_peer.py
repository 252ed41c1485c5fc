"""Magenta's side of speed.py. It runs under Magenta's own Python 3.9, and prints JSON."""

import json
import os
import sys
import time

import tensorflow.compat.v1 as tf


def convert(source, folder):
    """Magenta cannot load the paper's prior under the names that it was saved with."""
    reader = tf.train.load_checkpoint(source)
    cell, head = "rnn_model/rnn/multi_rnn_cell/cell_0/lstm_cell/", "rnn_model/fully_connected/"
    names = {
        "/W_0": cell + "kernel",
        "/B": cell + "bias",
        "/weights": head + "weights",
        "/bias": head + "bias",
        "/biases": head + "bias",
    }
    with tf.Graph().as_default(), tf.Session() as session:
        for old in reader.get_variable_to_shape_map():
            if (ending := old[old.rfind("/") :]) in names:
                tf.Variable(reader.get_tensor(old), name=names[ending])
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, os.path.join(folder, "prior", "model.ckpt"))


def tuner(folder):
    from magenta.models.rl_tuner import rl_tuner, rl_tuner_ops

    settings = rl_tuner_ops.default_dqn_hparams()
    settings.discount_rate = 0.5
    paper = {"algorithm": "q", "exploration_mode": "egreedy", "reward_scaler": 2, "dqn_hparams": settings}
    return rl_tuner.RLTuner(
        os.path.join(folder, "out"),
        note_rnn_checkpoint_dir=os.path.join(folder, "prior"),
        output_every_nth=10**9,
        **paper,
    )


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main(job, folder, *rest):
    tf.disable_v2_behavior()
    if job == "convert":
        convert(rest[0], folder)
    elif job == "compose":
        tuner(folder).generate_music_sequence()
    else:
        net, (steps, melodies) = tuner(folder), map(int, rest)
        # Each call to train starts with one evaluation, which is no part of its rate.
        started = min(seconds(lambda: net.train(200, exploration_period=500_000)) for _ in range(2))
        training = seconds(lambda: net.train(200 + steps, exploration_period=500_000)) - started
        scoring = seconds(lambda: net.evaluate_music_theory_metrics(num_compositions=melodies))
        print(json.dumps({"steps_per_second": steps / training, "melodies_per_second": melodies / scoring}))


if __name__ == "__main__":
    main(*sys.argv[1:])
