/* Compares a file on this machine with the recording's inodes and time range. */
#pragma once

#include "process/dso.h"
#include "symbolize/resolver_setup.h"

/* Whether the file `fd` differs from the known members of `inode`. */
bool is_other_inode(int fd, const struct file_inode *inode);

bool is_newer_than_recording(int fd, const struct resolver_setup *setup);

/* Whether the file at `path` was created on this machine during the recording. */
bool is_created_during_recording(const struct resolver_setup *setup, const char *path);

/* The mtime of a file that predates the recording and was overwritten during it, or else 0. */
int64_t get_overwrite_time(const struct resolver_setup *setup, const char *path);

/* Whether the inode at the recorded path differs from the recorded inode. */
bool is_file_replaced(const struct resolver_setup *setup, const struct binary_identity *identity);

/* Opens `path`, under --symfs if that is given, without a build id check. Returns -1 on failure. */
int open_recorded_path(const struct symbol_options *options, const char *path);
