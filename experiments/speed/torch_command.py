"""The LiteFormer paper's training in PyTorch, from CWRU's files to a test score. Takes their folder."""

import sys

import torch

from experiments.speed.torch_twins import LiteFormer, take_step
from fdkeras.datasets import protocols
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.sources import open_source
from fdkeras.datasets.windows import Windows

_EPOCHS, _BATCH_SIZE, _WINDOW = 30, 32, 2048


def main(cwru_dir: str) -> None:
    dataset = load_dataset(open_source("cwru", cwru_dir))
    split = protocols.halves(dataset.recordings, window=_WINDOW, windows=50, test_overlap=False)
    (train, train_classes), (test, test_classes) = (
        (torch.tensor(side.cut()), torch.tensor(side.classes(dataset.labels)).long())
        for side in (Windows.tile(split.train, _WINDOW), Windows.tile(split.test, _WINDOW))
    )
    torch.manual_seed(0)
    model = LiteFormer(len(dataset.labels))
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _EPOCHS)
    for _ in range(_EPOCHS):
        for at in torch.randperm(len(train))[: len(train) // _BATCH_SIZE * _BATCH_SIZE].split(_BATCH_SIZE):
            take_step(model, optimizer, train[at], train_classes[at])
        schedule.step()
    with torch.inference_mode():
        found = torch.cat([model.eval()(batch).argmax(1) for batch in test.split(_BATCH_SIZE)])
    print(float((found == test_classes).float().mean()))


if __name__ == "__main__":
    main(*sys.argv[1:])
