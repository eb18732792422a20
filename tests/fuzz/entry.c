/* libFuzzer's entry point. TAXASHIFT_FUZZ_TARGET names the target. */
#include "tests/fuzz/targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("TAXASHIFT_FUZZ_TARGET");
    txs_fuzz(target != NULL ? target : "text", data, size);
    return 0;
}
