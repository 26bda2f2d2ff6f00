/* tallyrod-threshold, the program that runs the protocol: one process for each run, so that nothing that a run has
 * drawn at random can be stored, or meet a second run.
 *
 * It is given ENGINE_INPUT frames: a job, the run's id, and what that job needs. Then ENGINE_MESSAGE frames pass both
 * ways, with the number of the party that each is for, or from. It ends with its results, or with a fault in words. */
#ifndef TALLYROD_THRESHOLD_ENGINE_H
#define TALLYROD_THRESHOLD_ENGINE_H

#include "threshold/duct.h"

enum {
    ENGINE_INPUT = 'I',
    ENGINE_MESSAGE = 'M',
    ENGINE_PROGRESS = 'P',
    ENGINE_RESULT = 'R',
    ENGINE_OUR_FAULT = 'E',
    ENGINE_THEIR_FAULT = 'B',
};

enum {
    /* With our number, the count of parties and the count of keys; then four safe primes. It reports progress once the
     * Paillier keys are proved, and each result is a public key and then its share. */
    ENGINE_GENERATE = 'G',
    /* With the other party's number, and whether we finish; then the share, and the preimage of the digest. The result
     * is r and s. For the one who does not finish it is its last message, so that its run is over before the other can
     * ask for a new one. */
    ENGINE_SIGN = 'S',
};

enum { ENGINE_PRIMES = 4, ENGINE_PRIME_BYTES = 192 };

/* It is beside our own executable, unless the build had no Rust. */
MUST_USE enum status engine_find(struct arena *arena, const char **out_path, struct error *error);
/* The arena ends the process. */
MUST_USE enum status engine_start(struct arena *arena, struct bytes job, struct hash run_id, struct duct **out,
                                  struct error *error);
void engine_give(struct duct *engine, struct bytes input);
/* Given what its duct gave: OK unless that is a failure or a fault. Another party's fault is ERR_REMOTE. */
MUST_USE enum status engine_check(struct arena *arena, enum status status, struct frame frame, struct error *error);

#endif
