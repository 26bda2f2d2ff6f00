/* What a Wasm module may import, and what it must export. Each row gets a new instance of the module.
 *
 *   clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry classifier.c -o classifier.wasm */
#ifndef TALLYROD_GUEST_H
#define TALLYROD_GUEST_H

#ifdef __wasm__
#define GUEST_IMPORT(name) __attribute__((import_module("tallyrod"), import_name(name)))
#define GUEST_EXPORT(name) __attribute__((export_name(name)))
#else
#define GUEST_IMPORT(name)
#define GUEST_EXPORT(name)
#endif

GUEST_IMPORT("feature_count") int feature_count(void);
/* In the order of the holdout's `features`. One that is missing is NaN. An index out of range traps. */
GUEST_IMPORT("feature") double feature(int index);
/* For the strict profile: times 10^decimals, rounded. One that is missing or too large is the least long long. */
GUEST_IMPORT("feature_scaled") long long feature_scaled(int index, int decimals);

/* The place of the row's label in the holdout's `labels`, from 0. */
GUEST_EXPORT("predict") int predict(void);

#endif
