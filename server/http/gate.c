#include "server/http/gate.h"

#include "server/base/lock.h"
#include "server/base/problem.h"

typedef struct {
    size_t requests;
    size_t bytes[TXS_NUM_SPOOL_KINDS];
} client_load;

struct txs_gate {
    size_t requests_per_client;
    atomic_bool closed;
    pthread_mutex_t mutex;
    pthread_cond_t drained;
    GHashTable *clients;
    size_t in_stage[TXS_NUM_STAGES];
};

txs_gate *txs_gate_new(size_t requests_per_client)
{
    txs_gate *gate = g_new0(txs_gate, 1);
    gate->requests_per_client = requests_per_client;
    pthread_mutex_init(&gate->mutex, NULL);
    pthread_cond_init(&gate->drained, NULL);
    gate->clients = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return gate;
}

void txs_gate_free(txs_gate *gate)
{
    g_hash_table_unref(gate->clients);
    pthread_cond_destroy(&gate->drained);
    pthread_mutex_destroy(&gate->mutex);
    g_free(gate);
}

bool txs_gate_admit(txs_gate *gate, const char *client, GError **error)
{
    TXS_LOCKED(&gate->mutex);
    client_load *load = g_hash_table_lookup(gate->clients, client);
    if (load == NULL) {
        load = g_new0(client_load, 1);
        g_hash_table_insert(gate->clients, g_strdup(client), load);
    }
    if (load->requests >= gate->requests_per_client) {
        return txs_refuse(error, TXS_TOO_MANY,
                          "You have %zu requests open, which is the limit. Let some end first.",
                          load->requests);
    }
    load->requests++;
    return true;
}

size_t txs_gate_add_bytes(txs_gate *gate, const char *client, txs_spool_kind kind, size_t bytes)
{
    TXS_LOCKED(&gate->mutex);
    client_load *load = g_hash_table_lookup(gate->clients, client);
    return load->bytes[kind] += bytes;
}

void txs_gate_dismiss(txs_gate *gate, const char *client, const size_t bytes[TXS_NUM_SPOOL_KINDS])
{
    TXS_LOCKED(&gate->mutex);
    client_load *load = g_hash_table_lookup(gate->clients, client);
    for (size_t kind = 0; kind < TXS_NUM_SPOOL_KINDS; kind++) {
        load->bytes[kind] -= bytes[kind];
    }
    if (--load->requests == 0) {
        g_hash_table_remove(gate->clients, client);
    }
}

bool txs_gate_enter(txs_gate *gate)
{
    TXS_LOCKED(&gate->mutex);
    for (size_t stage = 0; stage < TXS_NUM_STAGES && !gate->closed; stage++) {
        gate->in_stage[stage]++;
    }
    return !gate->closed;
}

bool txs_gate_enter_again(txs_gate *gate)
{
    TXS_LOCKED(&gate->mutex);
    gate->in_stage[TXS_STAGE_HANDLER] += !gate->closed;
    return !gate->closed;
}

void txs_gate_leave(txs_gate *gate, txs_stage stage)
{
    TXS_LOCKED(&gate->mutex);
    if (--gate->in_stage[stage] == 0) {
        pthread_cond_signal(&gate->drained);
    }
}

void txs_gate_close(txs_gate *gate)
{
    TXS_LOCKED(&gate->mutex);
    gate->closed = true;
}

const atomic_bool *txs_gate_closed(const txs_gate *gate)
{
    return &gate->closed;
}

void txs_gate_drain(txs_gate *gate, txs_stage stage, int seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += seconds;
    TXS_LOCKED(&gate->mutex);
    int timed_out = 0;
    while (gate->in_stage[stage] > 0 && timed_out == 0) {
        timed_out = seconds > 0 ? pthread_cond_timedwait(&gate->drained, &gate->mutex, &until)
                                : pthread_cond_wait(&gate->drained, &gate->mutex);
    }
}
