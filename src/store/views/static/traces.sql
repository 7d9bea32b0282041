SELECT name, path, format, arch, kernel, clock, first_ts, last_ts, hostname, cpus, tool, command,
	kallsyms_source, wall_clock_offset
FROM _traces
