#include "core/base/random.h"

/* The SplitMix64 finaliser. */
static uint64_t mix(uint64_t value)
{
    value += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

uint64_t txs_random_derive(uint64_t seed, const char *purpose, uint64_t index)
{
    uint64_t state = mix(seed);
    for (const char *letter = purpose; *letter != '\0'; letter++) {
        state = mix(state ^ (unsigned char)*letter);
    }
    return mix(state ^ index);
}

gsl_rng *txs_random_new(uint64_t seed, const char *purpose, uint64_t index)
{
    gsl_rng *stream = gsl_rng_alloc(gsl_rng_taus2);
    gsl_rng_set(stream, (uint32_t)(txs_random_derive(seed, purpose, index) >> 32));
    return stream;
}
