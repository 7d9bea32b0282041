/*
 * A thread is one lifetime of a tid, and a task is a thread under one comm. Events reference
 * tasks, so a comm or pid that becomes known later also applies to the earlier events.
 */
#pragma once

#include "model/record.h"

struct task {
	uint32_t number; /* 1-based */
	struct thread *thread;
	const char *comm;  /* NULL if unknown */
	bool guessed;	   /* comm is from saved_cmdlines, which has only the tid's last comm */
	bool by_exec;	   /* the task was started by an exec */
	uint64_t start_ts; /* 0 if the task predates the recording */
};

struct thread {
	uint32_t number; /* 1-based */
	int32_t tid;
	int32_t own_pid;
	int32_t *pid; /* points to own_pid of a thread of the same process; may hold UNKNOWN_ID */
	const struct thread *parent;
	struct task *task; /* the current task */
	uint64_t start_ts; /* each timestamp is 0 if its event was not recorded */
	uint64_t exec_ts;
	uint64_t end_ts;
	bool has_run;
};
