#include "base/memory.h"

#include <linux/mman.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIN_PREFAULT_SIZE (256 << 10)

/* Both madvise() calls are hints, so their failure is ignored. */
void memory_prefault(void *start, size_t size)
{
	const size_t page_offset = (uintptr_t)start % getpagesize();

	if (size < MIN_PREFAULT_SIZE)
		return;
	madvise((char *)start - page_offset, size + page_offset, MADV_HUGEPAGE);
	madvise((char *)start - page_offset, size + page_offset, MADV_POPULATE_WRITE);
}
