"""One CPU's part of ftrace's ring buffer, as kernel/trace/ring_buffer.c lays it out."""
from dataclasses import dataclass, field

from .machine import Machine, pad_bytes

MAX_SMALL_WORDS, PADDING, TIME_EXTEND, TIME_STAMP = 28, 29, 30, 31
DELTA_BITS = 27
MISSED_EVENTS, MISSED_STORED = 1 << 31, 1 << 30


@dataclass
class Page:
    ts: int
    lost: int | None  # events lost before this page; 0 if the count is unknown
    data: bytearray = field(default_factory=bytearray)
    commit: int | None = None  # written in place of the true length and flags


class RingBuffer:
    """Events are added in time order."""

    def __init__(self, machine: Machine, page_size: int):
        self.machine, self.page_size = machine, page_size
        self.pages: list[Page] = []
        self.events = 0
        self._ts = 0
        self._page_is_open = False
        self._lost: int | None = None

    def add(self, ts: int, record: bytes, absolute: bool = False, discarded: bool = False) -> None:
        """`absolute` puts a TIME_STAMP before the event; `discarded` leaves padding, as a filter does."""
        if not self._has_space(len(record) + 16) or (ts < self._ts and not absolute):
            self.pages.append(Page(ts, self._lost))
            self._ts, self._page_is_open, self._lost = ts, True, None
        delta, self._ts = ts - self._ts, ts
        self.events += not discarded
        data = self.pages[-1].data
        if absolute or delta >> DELTA_BITS:
            time = ts if absolute else delta
            data += self._encode_header(TIME_STAMP if absolute else TIME_EXTEND, time % (1 << DELTA_BITS))
            data += self.machine.pack("I", time >> DELTA_BITS)
            delta = 0
        if discarded and not delta:  # padding without a delta would end the page, so the kernel gives it 1
            delta, self._ts = 1, ts + 1
        record = pad_bytes(record, 4)
        if discarded or len(record) > 4 * MAX_SMALL_WORDS:
            data += self._encode_header(PADDING if discarded else 0, delta) + self.machine.pack("I", len(record) + 4) + record
        else:
            data += self._encode_header(len(record) // 4, delta) + record

    def end_page(self) -> None:
        self._page_is_open = False

    def add_lost_events(self, count: int = 0) -> None:
        """Flags the next page. A count of 0 is one that the kernel had no space to store."""
        self._page_is_open, self._lost = False, count

    def encode(self) -> list[bytes]:
        return [self._encode_page(page) for page in self.pages]

    def _encode_header(self, type_len: int, delta: int) -> bytes:
        return self.machine.pack_bit_fields(4, (type_len, 5), (delta, DELTA_BITS))

    def _has_space(self, size: int) -> bool:
        return self._page_is_open and 8 + 2 * self.machine.word + len(self.pages[-1].data) + size <= self.page_size

    def _encode_page(self, page: Page) -> bytes:
        commit, count = len(page.data), b""
        if page.lost is not None:
            # The kernel adds these flags as an int, so on 64 bits they extend through the upper half.
            commit |= -MISSED_EVENTS | (MISSED_STORED if page.lost else 0)
            count = self.machine.pack("L", page.lost)
        header = self.machine.pack("QL", page.ts, commit if page.commit is None else page.commit)
        assert len(header + page.data + count) <= self.page_size
        return (header + page.data + count).ljust(self.page_size, b"\0")
