AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/src -Isrc \
	$(patsubst -I%,-isystem %,$(DEPS_CFLAGS))
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wno-missing-field-initializers \
	$(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
LDADD = libtracedb.a $(DEPS_LIBS)

bin_PROGRAMS = tracedb
tracedb_SOURCES =

# Everything but the command line, so that unit tests and fuzzers can link it.
noinst_LIBRARIES = libtracedb.a
libtracedb_a_SOURCES =

# Files built into the program. FILE.inc holds FILE's bytes and a NUL, as an array initializer.
EMBEDDED =
BUILT_SOURCES = $(addsuffix .inc,$(EMBEDDED))
$(BUILT_SOURCES): %.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	{ od -An -v -to1 $< | sed "s/ \([0-7]*\)/'\\\\\1',/g" && echo 0; } > $@.tmp && mv $@.tmp $@

CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = $(EMBEDDED)

include src/base/Makemodule.am
include src/model/Makemodule.am
include formats/Makemodule.am
include src/process/Makemodule.am
include src/symbolize/Makemodule.am
include src/unwind/Makemodule.am
include src/store/Makemodule.am
include src/import/Makemodule.am
include src/analysis/Makemodule.am
include src/sql/Makemodule.am
include src/output/Makemodule.am
include src/cli/Makemodule.am
include src/sql/extension/Makemodule.am
include tests/Makemodule.am
include tests/bench/Makemodule.am
include doc/Makemodule.am

# Automake builds these first only for `all`, `check` and `install`, and not for `make tracedb`.
$(tracedb_OBJECTS) $(libtracedb_a_OBJECTS): | $(BUILT_SOURCES)

# The installed program does its main job away from the sources.
installcheck-local:
	cd "$$(mktemp -d)" && trap 'rm -r "$$PWD"' EXIT && \
	cp '$(abs_srcdir)'/testdata/pages.perf.data '$(abs_srcdir)'/testdata/pages.trace.dat . && \
	'$(DESTDIR)$(bindir)/tracedb' import pages.perf.data pages.trace.dat && \
	'$(DESTDIR)$(bindir)/tracedb' query 'SELECT DISTINCT trace FROM faults' | grep pages.trace.dat
