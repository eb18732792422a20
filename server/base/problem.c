#include "server/base/problem.h"

#include <errno.h>
#include <microhttpd.h>

/* G_DEFINE_QUARK would cache it in a variable that threads race to set. */
GQuark txs_refusal_quark(void)
{
    return g_quark_from_static_string("txs_refusal");
}

bool txs_refuse(GError **error, txs_refusal status, const char *format, ...)
{
    if (*error == NULL) {
        va_list arguments;
        va_start(arguments, format);
        *error = g_error_new_valist(TXS_REFUSAL, (int)status, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool txs_refuse_full_disk(GError **error)
{
    return txs_refuse(error, TXS_DISK_FULL,
                      "The server's disk is full, so this was not stored. What was stored before "
                      "is safe. Delete datasets or jobs, or ask the administrator for more space.");
}

bool txs_fail_system(GError **error, int number, const char *what)
{
    if (number == ENOSPC || number == EDQUOT || number == EFBIG) {
        return txs_refuse_full_disk(error);
    }
    return txs_fail(error, TXS_ERROR_INTERNAL, "Cannot %s: %s.", what, g_strerror(number));
}

json_t *txs_problem_for(const GError *error)
{
    json_t *problem = txs_json_problem(error);
    if (error->domain == TXS_REFUSAL) {
        json_object_set_new(problem, "status", json_integer(error->code));
        json_object_set_new(problem, "title",
                            json_string(MHD_get_reason_phrase_for((unsigned)error->code)));
    }
    return problem;
}
