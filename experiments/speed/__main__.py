"""Runs the contests, and prints each ratio with its spread. It needs the extra `benchmark`."""

import os
import tempfile
from pathlib import Path

import pandas as pd
from absl import flags

from experiments import common
from experiments.common import FLAGS
from fdkeras.errors import check_choice, import_extra

_CONTESTS = ("liteformer_step", "wdcnn_step", "whole_command", "one_window", "yamnet_features", "predict")


def experiment() -> bool:
    import_extra("torch", "benchmark")
    from experiments.speed import inference, training

    for name in FLAGS.contests:
        check_choice("contest", name, _CONTESTS)
    with tempfile.TemporaryDirectory() as scratch:
        for name in FLAGS.contests:
            for contest in (vars(training) | vars(inference))[name](FLAGS.cwru_dir, Path(scratch)):
                table = pd.DataFrame(contest.rows(FLAGS.rounds)).set_index("ours")
                common.print_table(contest.work, table, "")
    return True


if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # The peers run on the CPU, so we must too.
    flags.DEFINE_string("cwru_dir", None, "The folder of CWRU's files.", required=True)
    flags.DEFINE_list("contests", list(_CONTESTS), "Which to run.")
    flags.DEFINE_integer("rounds", 5, "Turns that each side takes.", lower_bound=1)
    common.start(experiment)
