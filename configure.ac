AC_INIT([tracedb], [0.1.0])
AC_CONFIG_SRCDIR([src/base/cursor.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.68 sqlite3 >= 3.37 libtraceevent libzstd zlib
                           libdw libelf liblzma libxxhash libedit libseccomp libarchive])
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68], [What later versions deprecate may be used.])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68], [What later versions add may not.])
# The shared libarchive loads libxml2 and ICU, which doubles the start-up time of every command.
AC_MSG_CHECKING([whether libarchive links statically])
saved_libs=$LIBS
static_archive_libs="-l:libarchive.a -lnettle -lacl -lbz2"
LIBS="$static_archive_libs $DEPS_LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <archive.h>], [
                   archive_read_support_format_zip(archive_write_disk_new());
                   archive_read_support_filter_bzip2(archive_read_new());])],
               [AC_MSG_RESULT([yes]); DEPS_LIBS=$LIBS], [AC_MSG_RESULT([no])])
LIBS=$saved_libs
AC_SEARCH_LIBS([cplus_demangle], [iberty], [], [AC_MSG_ERROR([libiberty is missing])])
AC_CHECK_LIB([xxhash], [XXH3_128bits_update_dispatch], [AC_CHECK_HEADERS([xxh_x86dispatch.h])])
AC_SEARCH_LIBS([log], [m])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_CHECK_PROGS([PYTEST], [pytest-3 pytest], [pytest])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([extension],
              [AS_HELP_STRING([--disable-extension], [do not build the loadable SQLite extension])])
AM_CONDITIONAL([EXTENSION], [test "$enable_extension" != no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
