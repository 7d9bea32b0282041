/*
 * A writer that waits for readers holds SQLite's PENDING lock, which blocks new readers. If the
 * first reader is paused, as under a pager, all others would wait for it indefinitely.
 */
#pragma once

/*
 * Releases this process's PENDING lock, if any, on the database that `fd` refers to. SQLite still
 * acquires its EXCLUSIVE lock before it writes.
 */
void pending_lock_release(int fd);
