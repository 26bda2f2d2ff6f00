/* The guest interface and its limits, on which the kernel and the sandbox agree. examples/evidence/guest.h is the
 * guest's side of it. */
#ifndef TALLYROD_WASM_GUEST_H
#define TALLYROD_WASM_GUEST_H

#define GUEST_MODULE "tallyrod"
#define GUEST_FEATURE_COUNT "feature_count"   /* () -> i32 */
#define GUEST_FEATURE "feature"               /* (i32 index) -> f64 */
#define GUEST_FEATURE_SCALED "feature_scaled" /* (i32 index, i32 decimals) -> i64 */
#define GUEST_ENTRY "predict"                 /* () -> i32 */

#define WASM_MAGIC "\0asm"

enum {
    WASM_MAGIC_BYTES = 4,
    GUEST_BYTES_MAX = 32 << 20,
    GUEST_PAGE_BYTES = 64 << 10,
    GUEST_MEMORY_BYTES_MAX = 64 << 20,
    GUEST_TABLE_ELEMENTS_MAX = 10000,
    GUEST_FEATURES_MAX = 1024,
    GUEST_NO_ANSWER = 0xffff, /* the sandbox writes each row's answer as 16 bits */
};

#endif
