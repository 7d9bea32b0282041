"""Tracepoints with the fields that Linux 6.1 gives them."""
from .tracepoint import Tracepoint

SCHED_SWITCH = Tracepoint(
    "sched", "sched_switch",
    "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; char next_comm[16]; pid_t next_pid; int next_prio",
    '"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d next_prio=%d", '
    'REC->prev_comm, REC->prev_pid, REC->prev_prio, (REC->prev_state & 255) ? __print_flags(REC->prev_state & 255, "|", '
    '{ 0x01, "S" }, { 0x02, "D" }, { 0x04, "T" }, { 0x08, "t" }, { 0x10, "X" }, { 0x20, "Z" }, { 0x40, "P" }, '
    '{ 0x80, "I" }) : "R", REC->prev_state & 256 ? "+" : "", REC->next_comm, REC->next_pid, REC->next_prio')
SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKEUP_NEW = (Tracepoint(
    "sched", name, "char comm[16]; pid_t pid; int prio; int target_cpu",
    '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu')
    for name in ("sched_waking", "sched_wakeup", "sched_wakeup_new"))
SCHED_MIGRATE_TASK = Tracepoint(
    "sched", "sched_migrate_task", "char comm[16]; pid_t pid; int prio; int orig_cpu; int dest_cpu",
    '"comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d", REC->comm, REC->pid, REC->prio, REC->orig_cpu, REC->dest_cpu')
SCHED_PROCESS_EXEC = Tracepoint(
    "sched", "sched_process_exec", "__data_loc char[] filename; pid_t pid; pid_t old_pid",
    '"filename=%s pid=%d old_pid=%d", __get_str(filename), REC->pid, REC->old_pid')
SCHED_PROCESS_FORK = Tracepoint(
    "sched", "sched_process_fork", "char parent_comm[16]; pid_t parent_pid; char child_comm[16]; pid_t child_pid",
    '"comm=%s pid=%d child_comm=%s child_pid=%d", REC->parent_comm, REC->parent_pid, REC->child_comm, REC->child_pid')
SCHED_PROCESS_EXIT = Tracepoint(
    "sched", "sched_process_exit", "char comm[16]; pid_t pid; int prio",
    '"comm=%s pid=%d prio=%d", REC->comm, REC->pid, REC->prio')
TASK_NEWTASK = Tracepoint(
    "task", "task_newtask", "pid_t pid; char comm[16]; unsigned long clone_flags; short oom_score_adj",
    '"pid=%d comm=%s clone_flags=%lx oom_score_adj=%hd", REC->pid, REC->comm, REC->clone_flags, REC->oom_score_adj')
TASK_RENAME = Tracepoint(
    "task", "task_rename", "pid_t pid; char oldcomm[16]; char newcomm[16]; short oom_score_adj",
    '"pid=%d oldcomm=%s newcomm=%s oom_score_adj=%hd", REC->pid, REC->oldcomm, REC->newcomm, REC->oom_score_adj')

IRQ_HANDLER_ENTRY = Tracepoint(
    "irq", "irq_handler_entry", "int irq; __data_loc char[] name", '"irq=%d name=%s", REC->irq, __get_str(name)')
IRQ_HANDLER_EXIT = Tracepoint(
    "irq", "irq_handler_exit", "int irq; int ret", '"irq=%d ret=%s", REC->irq, REC->ret ? "handled" : "unhandled"')
SOFTIRQ_ENTRY, SOFTIRQ_EXIT = (Tracepoint(
    "irq", name, "unsigned int vec",
    '"vec=%u [action=%s]", REC->vec, __print_symbolic(REC->vec, { 0, "HI" }, { 1, "TIMER" }, { 2, "NET_TX" }, '
    '{ 3, "NET_RX" }, { 4, "BLOCK" }, { 5, "IRQ_POLL" }, { 6, "TASKLET" }, { 7, "SCHED" }, { 8, "HRTIMER" }, { 9, "RCU" })')
    for name in ("softirq_entry", "softirq_exit"))

SYS_ENTER = Tracepoint(
    "raw_syscalls", "sys_enter", "long id; unsigned long args[6]",
    '"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)", REC->id, ' + ", ".join(f"REC->args[{i}]" for i in range(6)))
SYS_EXIT = Tracepoint("raw_syscalls", "sys_exit", "long id; long ret", '"NR %ld = %ld", REC->id, REC->ret')

PAGE_FAULT_USER, PAGE_FAULT_KERNEL = (Tracepoint(
    "exceptions", name, "unsigned long address; unsigned long ip; unsigned long error_code",
    '"address=%ps ip=%ps error_code=0x%lx", (void *)REC->address, (void *)REC->ip, REC->error_code')
    for name in ("page_fault_user", "page_fault_kernel"))

_STACK_FORMAT = '"' + r"\t=> %ps\n" * 8 + '", ' + ", ".join(f"(void *)REC->caller[{i}]" for i in range(8))
FUNCTION = Tracepoint(
    "ftrace", "function", "unsigned long ip; unsigned long parent_ip",
    '" %ps <-- %ps", (void *)REC->ip, (void *)REC->parent_ip')
FUNCGRAPH_ENTRY = Tracepoint(
    "ftrace", "funcgraph_entry", "unsigned long func; int depth", '"--> %ps (%d)", (void *)REC->func, REC->depth')
FUNCGRAPH_EXIT = Tracepoint(
    "ftrace", "funcgraph_exit",
    "unsigned long func; int depth; unsigned int overrun; unsigned long long calltime; unsigned long long rettime",
    '"<-- %ps (%d) (start: %llx  end: %llx) over: %d", (void *)REC->func, REC->depth, REC->calltime, REC->rettime, REC->depth')
KERNEL_STACK = Tracepoint("ftrace", "kernel_stack", "int size; unsigned long caller[8]", _STACK_FORMAT)
USER_STACK = Tracepoint("ftrace", "user_stack", "unsigned int tgid; unsigned long caller[8]", _STACK_FORMAT)
PRINT = Tracepoint("ftrace", "print", "unsigned long ip; char buf[]", '"%ps: %s", (void *)REC->ip, REC->buf')
BPRINT = Tracepoint(
    "ftrace", "bprint", "unsigned long ip; const char * fmt; u32 buf[]", '"%ps: %s", (void *)REC->ip, REC->fmt')
BPUTS = Tracepoint("ftrace", "bputs", "unsigned long ip; const char * str", '"%ps: %s", (void *)REC->ip, REC->str')
