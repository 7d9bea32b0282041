"""Recordings whose stacks are written as folded text, in a kernel with a few functions."""
from writers import X86_64, Context, Mode, PerfData, Sample

FUNCTIONS = ["_text", "kthread", *"abcdefgh", "asm_sysvec_apic_timer_interrupt", "__do_softirq", "sys_read", "SYSC_read",
             "page_fault", "do_page_fault", "ksys_read", "schedule",
             "asm_fred_entrypoint_kernel", "fred_extint", "fred_sysvec_reschedule_ipi", "fred_exc_nmi", "_etext"]
KALLSYMS = "".join(f"{X86_64.kernel_text + 0x100 * i:016x} T {name}\n" for i, name in enumerate(FUNCTIONS))


def get_address(name):
    return X86_64.kernel_text + 0x100 * FUNCTIONS.index(name) + 8


class Profile(PerfData):
    def __init__(self, extra=Sample.CALLCHAIN):
        super().__init__()
        self.add_event("cycles", extra)
        self.add_kernel_map(size=0x100 * FUNCTIONS.index("_etext"))
        self.now = 0

    def add(self, folded, period=1, event=None, **sample_id):
        chain = [get_address(name) for name in reversed(folded.split(";"))]
        self.now += 1000
        self.add_sample(event or self.events[0], self.now, mode=Mode.KERNEL, ip=chain[0], period=period,
                    callchain=[Context.KERNEL, *chain], **sample_id)
        return self

    def import_recording(self, tracedb):
        tracedb.import_recording(self, "--kallsyms", tracedb.write_file("kallsyms", KALLSYMS))


def get_report_shares(tracedb, by="symbol", *arguments):
    """Self and children for each row of a report."""
    def key(row):
        return tuple(row[name] for name in by.split(",")) if "," in by else row[by]

    return {key(row): (round(row["self"], 6), round(row["children"], 6)) for row in tracedb.run_json("report", "--by", by, *arguments)}
