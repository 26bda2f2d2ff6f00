/* A place in a module's bytes, and what the gate has learnt so far. For this folder alone.
 *
 * The first refusal sticks: after it nothing is left to read and every read gives 0, so callers check only at the end.
 */
#ifndef TALLYROD_WASM_SCAN_H
#define TALLYROD_WASM_SCAN_H

#include "wasm/gate.h"

struct call_site {
    uint32_t callee;
    uint32_t offset;
};

struct scan {
    struct arena *arena;
    struct bytes module;
    struct gate_profile profile;
    size_t offset;
    size_t end;        /* of the section or function that is being read */
    size_t item_start; /* where a refusal points */
    const char *part;  /* "import", "function" */
    uint32_t part_index;
    bool is_refused;
    struct error *error;

    struct call_site *calls; /* in the strict profile: every call, in order */
    size_t call_count;
};

void scan_refuse(struct scan *scan, const char *rule, const char *format, ...) PRINTF(3);
bool scan_has_more(const struct scan *scan);
/* Starts the item that a refusal would name. */
void scan_enter(struct scan *scan, const char *part, uint32_t index);

uint8_t scan_byte(struct scan *scan);
uint32_t scan_u32(struct scan *scan);
void scan_skip_signed(struct scan *scan);
/* The length of a list or a run of bytes, which cannot be more than what is left. */
uint32_t scan_length(struct scan *scan);
struct bytes scan_bytes(struct scan *scan, size_t length);
void scan_check_value_type(struct scan *scan, uint8_t type);

/* Reads one instruction, and gives its first byte. */
uint8_t scan_instruction(struct scan *scan);

#endif
