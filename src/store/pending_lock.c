#include "store/pending_lock.h"

#include <fcntl.h>

/* The first byte of the lock-byte page in SQLite's file format. */
#define PENDING_BYTE_OFFSET 0x40000000

void pending_lock_release(int fd)
{
	const struct flock lock = {
		.l_type = F_UNLCK,
		.l_whence = SEEK_SET,
		.l_start = PENDING_BYTE_OFFSET,
		.l_len = 1,
	};

	(void)fcntl(fd, F_SETLK, &lock);
}
