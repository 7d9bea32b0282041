/* Scope guards for what GLib's g_autofree and g_autoptr do not cover. */
#pragma once

#include <unistd.h>

/* `CLEANUP(idmap_deinit) struct idmap map = { 0 };` calls idmap_deinit(&map) at scope's end. */
#define CLEANUP(function) __attribute__((cleanup(function)))

static inline void close_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_CLOSE CLEANUP(close_descriptor)
