/*
 * Version 7 stores a buffer's CPU table after the data, so a truncated or unfinished file has none.
 * The kernel's statistics precede the data, and give each CPU's event count. Data that matches a
 * count is assigned to that CPU; other data is kept with an unknown CPU.
 */
#pragma once

#include "formats/ftrace/dat_file.h"

/* Adds the CPUs of buffer `number`. `data` has the file range of all their data. */
void recover_cpu_table(struct dat_file *container, uint32_t number, struct cpu_data data);
