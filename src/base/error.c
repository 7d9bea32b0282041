#include "base/error.h"

GQuark tracedb_error_quark(void)
{
	return g_quark_from_static_string("tracedb");
}
