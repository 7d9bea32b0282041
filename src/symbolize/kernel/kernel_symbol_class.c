#include "symbolize/kernel/kernel_symbol_class.h"

#include <fnmatch.h>
#include <glib.h>

/* A symbol has the classes of every glob that it matches. */
static const struct {
	const char *glob;
	unsigned int classes;
} symbols[] = {
	/* Thread entry points */
	{ "ret_from_fork*", KSYM_THREAD_ENTRY },
	{ "ret_from_kernel_thread*", KSYM_THREAD_ENTRY },
	{ "kernel_thread_starter*", KSYM_THREAD_ENTRY },
	{ "kthread", KSYM_THREAD_ENTRY },
	{ "start_kernel*", KSYM_THREAD_ENTRY },
	{ "start_secondary*", KSYM_THREAD_ENTRY },
	{ "secondary_start*", KSYM_THREAD_ENTRY },
	{ "cpu_startup_entry*", KSYM_THREAD_ENTRY },

	/* x86 exceptions and interrupts, through the IDT */
	{ "asm_exc_*", KSYM_EXCEPTION_ENTRY },
	{ "asm_sysvec_*", KSYM_EXCEPTION_ENTRY | KSYM_HARDIRQ },
	{ "asm_common_interrupt*", KSYM_EXCEPTION_ENTRY },
	{ "asm_spurious_interrupt*", KSYM_EXCEPTION_ENTRY },
	{ "sysvec_*", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "__sysvec_*", KSYM_HARDIRQ },
	{ "*common_interrupt", KSYM_HARDIRQ },
	{ "*spurious_interrupt", KSYM_HARDIRQ },
	{ "common_interrupt", KSYM_GRAPH_IRQ_ENTRY },
	{ "asm_exc_nmi", KSYM_NMI },
	{ "exc_nmi", KSYM_NMI },
	{ "do_nmi", KSYM_NMI },
	{ "default_do_nmi", KSYM_NMI },
	{ "end_repeat_nmi", KSYM_NMI },

	/* x86 FRED, since Linux 6.9: one entry point for all events, system calls included */
	{ "asm_fred_entrypoint_*", KSYM_EXCEPTION_ENTRY },
	{ "fred_extint", KSYM_HARDIRQ },
	{ "fred_sysvec_*", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "fred_exc_nmi", KSYM_NMI },

	/* x86 before Linux 5.8 */
	{ "*apic_timer_interrupt", KSYM_HARDIRQ },
	{ "*reschedule_interrupt", KSYM_HARDIRQ },
	{ "*call_function*_interrupt", KSYM_HARDIRQ },
	{ "*irq_work_interrupt", KSYM_HARDIRQ },
	{ "do_IRQ", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "smp_*_interrupt", KSYM_GRAPH_IRQ_ENTRY },

	/* arm64 and arm */
	{ "el1h_64_sync", KSYM_EXCEPTION_ENTRY },
	{ "el1h_64_irq", KSYM_EXCEPTION_ENTRY },
	{ "el1h_64_fiq", KSYM_EXCEPTION_ENTRY },
	{ "el1h_64_error", KSYM_EXCEPTION_ENTRY },
	{ "el?*_irq", KSYM_HARDIRQ },
	{ "__irq_svc", KSYM_HARDIRQ },
	{ "__irq_usr", KSYM_HARDIRQ },
	{ "gic_handle_irq", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "do_interrupt_handler", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "asm_do_IRQ", KSYM_GRAPH_IRQ_ENTRY },
	{ "handle_IPI", KSYM_GRAPH_IRQ_ENTRY },
	{ "__handle_domain_irq", KSYM_GRAPH_IRQ_ENTRY },

	/* s390 */
	{ "pgm_check_handler*", KSYM_EXCEPTION_ENTRY },
	{ "ext_int_handler*", KSYM_EXCEPTION_ENTRY | KSYM_HARDIRQ },
	{ "io_int_handler*", KSYM_EXCEPTION_ENTRY | KSYM_HARDIRQ },
	{ "do_io_irq", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "do_ext_irq", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },

	/* RISC-V */
	{ "handle_riscv_irq", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },

	/* Interrupts on any architecture */
	{ "generic_handle_arch_irq", KSYM_HARDIRQ | KSYM_GRAPH_IRQ_ENTRY },
	{ "__handle_irq_event_percpu", KSYM_HARDIRQ },
	{ "hrtimer_interrupt", KSYM_HARDIRQ },
	{ "irq_enter", KSYM_GRAPH_IRQ_ENTRY },
	{ "irq_enter_rcu", KSYM_GRAPH_IRQ_ENTRY },
	{ "__do_softirq", KSYM_SOFTIRQ },
	{ "handle_softirqs", KSYM_SOFTIRQ },
	{ "__softirqentry_text_start", KSYM_SOFTIRQ },
	{ "irqentry_exit*", KSYM_IRQ_RETURN },
	{ "*exit_to_user_mode*", KSYM_IRQ_RETURN },
	{ "*exit_to_usermode*", KSYM_IRQ_RETURN },
	{ "do_notify_resume", KSYM_IRQ_RETURN },
	{ "do_work_pending", KSYM_IRQ_RETURN },
	{ "preempt_schedule_irq", KSYM_IRQ_RETURN },

	/* System calls */
	{ "sys_*", KSYM_SYSCALL },
	{ "SyS_*", KSYM_SYSCALL },
	{ "SYSC_*", KSYM_SYSCALL },
	{ "compat_sys_*", KSYM_SYSCALL },
	{ "compat_SyS_*", KSYM_SYSCALL },
	{ "compat_SYSC_*", KSYM_SYSCALL },
	{ "__x64_sys_*", KSYM_SYSCALL },
	{ "__ia32_sys_*", KSYM_SYSCALL },
	{ "__arm64_sys_*", KSYM_SYSCALL },
	{ "__s390_sys_*", KSYM_SYSCALL },
	{ "__s390x_sys_*", KSYM_SYSCALL },
	{ "__riscv_sys_*", KSYM_SYSCALL },
	{ "__powerpc_sys_*", KSYM_SYSCALL },
	{ "__se_sys_*", KSYM_SYSCALL },
	{ "__do_sys_*", KSYM_SYSCALL },
	{ "__*_compat_sys_*", KSYM_SYSCALL },
	{ "do_sys_*", KSYM_SYSCALL },
	{ "ksys_*", KSYM_SYSCALL },

	/* Page faults */
	{ "asm_exc_page_fault", KSYM_PAGE_FAULT },
	{ "exc_page_fault", KSYM_PAGE_FAULT },
	{ "page_fault", KSYM_PAGE_FAULT },
	{ "async_page_fault", KSYM_PAGE_FAULT },
	{ "do_page_fault", KSYM_PAGE_FAULT },
	{ "__do_page_fault", KSYM_PAGE_FAULT },
	{ "do_mem_abort", KSYM_PAGE_FAULT },
	{ "do_DataAbort", KSYM_PAGE_FAULT },
	{ "do_PrefetchAbort", KSYM_PAGE_FAULT },
	{ "do_dat_exception", KSYM_PAGE_FAULT },
	{ "do_protection_exception", KSYM_PAGE_FAULT },

	/* The scheduler */
	{ "perf_trace_*", KSYM_SCHEDULER },
	{ "__schedule*", KSYM_SCHEDULER },
	{ "schedule*", KSYM_SCHEDULER },
	{ "io_schedule*", KSYM_SCHEDULER },

	/* ftrace and kprobes */
	{ "trace_event_*", KSYM_TRACER },
	{ "__traceiter_*", KSYM_TRACER },
	{ "trace_buffer_*", KSYM_TRACER },
	{ "__ftrace_*", KSYM_TRACER },
	{ "ftrace_*", KSYM_TRACER },
	{ "function_stack_trace_call*", KSYM_TRACER },
	{ "kprobe_*", KSYM_TRACER },
	{ "kretprobe_*", KSYM_TRACER },
	{ "opt_pre_handler*", KSYM_TRACER },
	{ "optimized_callback*", KSYM_TRACER },

	/* User stack walkers */
	{ "perf_callchain_user*", KSYM_STACK_WALKER },
	{ "get_perf_callchain*", KSYM_STACK_WALKER },
	{ "perf_output_sample*", KSYM_STACK_WALKER },
	{ "arch_stack_walk_user*", KSYM_STACK_WALKER },
	{ "stack_trace_save_user*", KSYM_STACK_WALKER },
	{ "save_stack_trace_user*", KSYM_STACK_WALKER },
	{ "unwind_user*", KSYM_STACK_WALKER },
};

/* The import classifies every kernel address, and the first byte rejects most globs. */
static bool matches_glob(const char *glob, const char *name)
{
	return (*glob == '*' || *glob == *name) && !fnmatch(glob, name, 0);
}

bool kernel_symbol_has_class(const char *name, unsigned int class_mask)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(symbols); i++) {
		if (symbols[i].classes & class_mask && matches_glob(symbols[i].glob, name))
			return true;
	}
	return false;
}
