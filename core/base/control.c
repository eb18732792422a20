#include "core/base/control.h"

struct txs_loop {
    txs_control control;
    txs_loop_body body;
    void *data;
    size_t count;
    GMutex mutex; /* guards the rest */
    size_t next;
    size_t failed_index;
    GError *error;
};

bool txs_control_check(txs_control control, GError **error)
{
    if (control.checkpoint == NULL || control.checkpoint(control.context)) {
        return true;
    }
    return txs_fail(error, TXS_ERROR_CANCELLED, "The job was cancelled.");
}

bool txs_control_reserve(txs_control control, double bytes, GError **error)
{
    return control.reserve == NULL || control.reserve(control.context, bytes, error);
}

void txs_control_advance(txs_control control, double fraction)
{
    if (control.advance != NULL && control.weight > 0) {
        control.advance(control.context, control.weight * fraction);
    }
}

txs_control txs_control_part(txs_control control, double fraction)
{
    control.weight *= fraction;
    return control;
}

size_t txs_loop_remaining(txs_loop *loop)
{
    g_mutex_lock(&loop->mutex);
    size_t remaining = loop->count - loop->next;
    g_mutex_unlock(&loop->mutex);
    return remaining;
}

bool txs_loop_step(txs_loop *loop)
{
    g_mutex_lock(&loop->mutex);
    size_t index = loop->next;
    loop->next = MIN(index + 1, loop->count);
    g_mutex_unlock(&loop->mutex);
    if (index == loop->count) {
        return false;
    }

    g_autoptr(GError) error = NULL;
    if (txs_control_check(loop->control, &error) && loop->body(loop->data, index, &error)) {
        txs_control_advance(loop->control, 1.0 / (double)loop->count);
        return true;
    }
    g_mutex_lock(&loop->mutex);
    loop->next = loop->count;
    if (index < loop->failed_index) {
        loop->failed_index = index;
        g_clear_error(&loop->error);
        loop->error = g_steal_pointer(&error);
    }
    g_mutex_unlock(&loop->mutex);
    return true;
}

static void *drain(void *loop)
{
    while (txs_loop_step(loop)) {
    }
    return NULL;
}

bool txs_parallel_for(txs_control control, size_t count, txs_loop_body body, void *data,
                      GError **error)
{
    txs_loop loop = {
        .control = control, .body = body, .data = data, .count = count, .failed_index = count};
    g_mutex_init(&loop.mutex);
    if (control.share != NULL && count > 1) {
        control.share(control.context, &loop);
    } else {
        drain(&loop);
    }
    g_mutex_clear(&loop.mutex);
    if (loop.error != NULL) {
        g_propagate_error(error, loop.error);
    }
    return loop.failed_index == count;
}

void txs_share_with_threads(void *context, txs_loop *loop)
{
    int *idle = context;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (txs_loop_remaining(loop) > 1) {
        if (g_atomic_int_add(idle, -1) <= 0) {
            g_atomic_int_inc(idle);
            break;
        }
        g_ptr_array_add(threads, g_thread_new("loop", drain, loop));
    }
    drain(loop);
    for (size_t i = 0; i < threads->len; i++) {
        g_thread_join(threads->pdata[i]);
        g_atomic_int_inc(idle);
    }
}
