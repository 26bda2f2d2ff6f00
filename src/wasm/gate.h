/* The admissibility gate: reads a Wasm module, runs none of it, and says which rule it breaks and where. It does not
 * check types. The engine does, and enforces the limits again while the module runs. */
#ifndef TALLYROD_WASM_GATE_H
#define TALLYROD_WASM_GATE_H

#include "base/bytes.h"

struct gate_profile {
    bool is_strict;   /* no loops, recursion, indirect calls or floats */
    bool needs_entry; /* it is to be run on rows */
};

/* ERR_INPUT, with the code INADMISSIBLE and a detail such as `rule no-loops, in function 2 at byte 0x5f: …`. */
MUST_USE enum status gate_admit(struct arena *arena, struct bytes module, struct gate_profile profile,
                                struct error *error);

#endif
