"""The choice of device and precision."""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from inspect import getmembers, isfunction
from typing import TypeVar

import joblib
import torch

from irostereo.errors import DeviceError
from irostereo.nn.threads import Item, on_each_core
from irostereo.progress import log

T = TypeVar("T")
Module = TypeVar("Module", bound=torch.nn.Module)

# Small batches stay in a CPU's cache; a GPU needs large ones to be busy.
_BATCH_TOKENS = {"cpu": 1536, "cuda": 16384}
_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# What torch's allocator says, and what the driver, cuBLAS and cuDNN say when theirs fail.
_NO_MEMORY = re.compile("CUDA (error: )?out of memory|ALLOC(ATION)?_FAILED")


@dataclass(frozen=True)
class Hardware:
    """A device, and the precision that is fastest on it."""

    device: torch.device
    dtype: torch.dtype
    name: str
    has_onednn: bool = False
    """Whether oneDNN has fast products for this device and precision."""
    is_automatic: bool = False
    """Whether it is a CPU for which no precision was asked."""
    is_lean: bool = False
    """Whether a `LeanEncoder` runs on it, with an author on each core."""
    is_int8: bool = False
    """Whether that runs in int8. `dtype` is then that of the heads."""

    def __str__(self) -> str:
        precision = next(name for name, dtype in _PRECISIONS.items() if dtype == self.dtype)
        return f"{self.name}, {'int8' if self.is_int8 else precision}"

    def place(self, module: Module) -> Module:
        return module.to(self.device)

    def map(self, work: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
        """Many of a lean encoder's operations are too small to split among cores."""
        return on_each_core(work, items) if self.is_lean else map(work, items)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)


class OutOfDeviceMemory(DeviceError):
    """The GPU cannot hold what is asked of it."""


@contextmanager
def _memory_checked() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or _NO_MEMORY.search(str(error))):
            raise
        raise OutOfDeviceMemory(
            "the GPU has too little memory for this model, even with the smallest batch; "
            "free its memory or use --device cpu"
        ) from None


def explains_lack_of_memory(system: type[T]) -> type[T]:
    """Any step on a GPU can be the one that fills it, so every public method is covered."""
    for name, method in getmembers(system, isfunction):
        if not name.startswith("_"):
            setattr(system, name, _memory_checked()(method))
    return system


class ShrinkingBatch:
    """A batch size that halves, and stays halved, whenever the GPU runs out of memory."""

    def __init__(self, size: int, unit: str, smallest: int = 1) -> None:
        self.size = size
        self._unit = unit
        self._smallest = smallest

    def run(self, work: Callable[[int], T]) -> T:
        while True:
            try:
                with _memory_checked():
                    return work(self.size)
            # Also from a batch within `work` that can shrink no further.
            except OutOfDeviceMemory:
                if self.size <= self._smallest:
                    raise
            # Outside the handler, whose traceback would keep the failed batch alive.
            self.size = max(self.size // 2, self._smallest)
            torch.cuda.empty_cache()
            log.warning(
                "the GPU ran out of memory; going on with %d %s a batch", self.size, self._unit
            )


def token_batch(hardware: Hardware, longest: int) -> ShrinkingBatch:
    """For running an encoder over passages of at most `longest` tokens."""
    return ShrinkingBatch(_BATCH_TOKENS[hardware.device.type], "tokens", smallest=longest)


@cache
def choose_hardware(device: str) -> Hardware:
    # torch counts the host's cores, joblib what the container's quota allows.
    torch.set_num_threads(min(torch.get_num_threads(), joblib.cpu_count()))
    if device == "cpu":
        return _cpu()
    with warnings.catch_warnings():
        # torch warns at length about cards that it was not built for; one line says it below.
        warnings.simplefilter("ignore")
        present = torch.cuda.is_available()
        problem = _cuda_problem() if present else f"torch {torch.__version__} sees no CUDA device"
    if problem is None:
        return Hardware(
            torch.device("cuda"), _precision(_fastest_on_card()), torch.cuda.get_device_name()
        )
    if device == "cuda":
        raise DeviceError(f"cannot use the GPU: {problem}")
    return _cpu(f" (the GPU is unusable: {problem})" if present else "")


def _cuda_problem() -> str | None:
    """Seeing a card proves nothing: this torch may hold no kernel for it."""
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().splitlines()[0]
    return None


def _fastest_on_card() -> torch.dtype:
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    # Before Volta, half precision works but is slower than single.
    return torch.float16 if torch.cuda.get_device_capability()[0] >= 7 else torch.float32


def _cpu(remark: str = "") -> Hardware:
    # torch keeps a kernel for each shape that it has seen, and every author brings new shapes.
    # With the usual 1,024 in each cache, a long run grows by more than a gigabyte.
    for cache_size in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache_size, "16")
    features = torch.cpu.get_capabilities()
    ceiling = os.environ.get("ONEDNN_MAX_CPU_ISA") or "ALL"
    has_onednn = bool(features.get("avx2") and torch.backends.mkldnn.is_available())
    has_bf16 = (
        has_onednn
        and (features.get("avx512_bf16") or features.get("amx_bf16"))
        and re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", ceiling.upper())
    )
    threads = torch.get_num_threads()
    name = f"cpu{remark}, {threads} thread{'s' if threads > 1 else ''}"
    fastest = torch.bfloat16 if has_bf16 else torch.float32
    dtype = _precision(fastest)
    return Hardware(
        torch.device("cpu"),
        dtype,
        name,
        has_onednn=has_onednn and dtype in (fastest, torch.float32),
        is_automatic=_wanted_precision() == "auto",
    )


def _wanted_precision() -> str:
    return os.environ.get("IROSTEREO_PRECISION") or "auto"


def _precision(fastest: torch.dtype) -> torch.dtype:
    wanted = _wanted_precision()
    if wanted != "auto" and wanted not in _PRECISIONS:
        raise DeviceError(f"IROSTEREO_PRECISION is {wanted!r}; use auto, {', '.join(_PRECISIONS)}")
    return _PRECISIONS.get(wanted, fastest)
