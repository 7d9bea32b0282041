/*
 * The files that this process has read or produced, which no output may replace. The set is global
 * because inputs are opened in every layer and thread, such as the binaries under --symfs.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

void protected_files_add(const struct stat *status);

/* Compares device and inode, so the result is the same for every link to a file. */
bool protected_files_contain(const struct stat *status);
