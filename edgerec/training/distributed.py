"""Several processes under `torchrun`. With one process, everything here does nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import distributed, nn

T = TypeVar("T")


@contextmanager
def process_group() -> Iterator[None]:
    """Joins the other processes, if torchrun started this one."""
    if not distributed.is_torchelastic_launched():
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def processes() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def gather(mine: T) -> list[T]:
    """What each process passed, by rank."""
    if processes() == 1:
        return [mine]
    everyone: list[Any] = [None] * processes()
    distributed.all_gather_object(everyone, mine)
    return everyone


def share(work: Callable[[int], T], count: int) -> list[T]:
    """The results of `work` for 0 to `count` - 1, of which each process does its share."""
    shares = gather([work(index) for index in range(rank(), count, processes())])
    return [shares[index % processes()][index // processes()] for index in range(count)]


def parallel(module: nn.Module) -> nn.Module:
    """The module, with its gradients averaged over the processes."""
    if processes() == 1:
        return module
    # `habit`'s second output takes no part in the loss of its first. No buffer changes in training.
    return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True, broadcast_buffers=False)
