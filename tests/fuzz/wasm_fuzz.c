/* Any bytes get a verdict from the gate, and what the strict profile admits the standard one does too. */
#include "base/text.h"
#include "wasm/gate.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct bytes module = {input, length};
    struct arena arena = {0};
    struct error error;

    if (gate_admit(&arena, module, (struct gate_profile){.is_strict = true, .needs_entry = true}, &error) == OK)
        INVARIANT(gate_admit(&arena, module, (struct gate_profile){0}, &error) == OK);
    else
        INVARIANT(text_starts_with(error.detail, "rule "));
    arena_reset(&arena);
    return 0;
}
