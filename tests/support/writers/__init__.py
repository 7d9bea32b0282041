"""Builds recordings for tests, from the formats' specifications."""
from .machine import ARM, ARM64, MACHINES, PPC, S390X, X86_64, Machine
from .perf import PerfData
from .perf_abi import Branch, Context, Mode, Read, Record, Sample
from .tracedat import Option, TraceDat
from .tracepoint import Tracepoint

__all__ = ["ARM", "ARM64", "MACHINES", "PPC", "S390X", "X86_64", "Branch", "Context", "Machine", "Mode", "Option",
           "PerfData", "Read", "Record", "Sample", "TraceDat", "Tracepoint"]
