/* tallyrod-sandbox: the one program that reads or runs a guest's Wasm. It is given no label, id or key.
 *
 *   tallyrod-sandbox admit SECONDS MODULE_BYTES IS_STRICT NEEDS_ENTRY
 *       reads the module, and prints why it is refused, or nothing
 *   tallyrod-sandbox run SECONDS MODULE_BYTES FEATURES FUEL
 *       reads the module, and writes 16 bits of zero once it is compiled; then reads rows of doubles, and writes 16
 * bits for each tallyrod-sandbox run-padded … the same, and then keeps its core busy until it is killed, so that the
 * load does not show how long the module ran */
#include <stdio.h>

#include "base/text.h"
#include "sandbox/confine.h"
#include "sandbox/engine.h"
#include "wasm/gate.h"
#include "wasm/guest.h"

enum { SECONDS, MODULE_BYTES, THIRD, FOURTH, NUMBER_COUNT };

static enum status admit(struct arena *arena, struct engine *engine, struct bytes module, struct gate_profile profile,
                         struct error *error)
{
    if (gate_admit(arena, module, profile, error) != OK || engine_load(engine, module, error) != OK)
        (void)fputs(error->detail, stdout);
    return OK;
}

static enum status run(struct engine *engine, struct bytes module, int64_t feature_count, int64_t fuel,
                       struct error *error)
{
    double features[GUEST_FEATURES_MAX];
    size_t count = (size_t)feature_count;

    if (count < 1 || count > GUEST_FEATURES_MAX)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "a row has from 1 to %d features", GUEST_FEATURES_MAX);
    TRY(engine_load(engine, module, error));
    (void)fwrite(&(uint16_t){0}, sizeof(uint16_t), 1, stdout);
    (void)fflush(stdout);
    while (fread(features, sizeof *features, count, stdin) == count) {
        uint16_t answer = engine_predict(engine, features, count, (uint64_t)fuel);

        (void)fwrite(&answer, sizeof answer, 1, stdout);
    }
    return OK;
}

static enum status serve(struct arena *arena, int count, char *const *words, struct error *error)
{
    int64_t numbers[NUMBER_COUNT];

    if (count != 2 + NUMBER_COUNT || (!text_equal(words[1], "admit") && !text_starts_with(words[1], "run")))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "this is run by `tallyrod evidence`, and not by hand");
    for (int i = 0; i < NUMBER_COUNT; i++)
        TRY(text_to_integer(words[2 + i], 0, i <= MODULE_BYTES ? GUEST_BYTES_MAX : INT64_MAX, &numbers[i], error));

    struct engine *engine = engine_open(arena);
    TRY(confine(numbers[SECONDS] + 1, error));

    uint8_t *bytes = ARENA_NEW(arena, uint8_t, (size_t)numbers[MODULE_BYTES]);
    struct bytes module = {bytes, fread(bytes, 1, (size_t)numbers[MODULE_BYTES], stdin)};
    if (text_starts_with(words[1], "run"))
        TRY(run(engine, module, numbers[THIRD], numbers[FOURTH], error));
    else
        TRY(admit(arena, engine, module, (struct gate_profile){numbers[THIRD] != 0, numbers[FOURTH] != 0}, error));
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL_SYSTEM(error, "cannot write the result");
    for (volatile bool is_padded = text_equal(words[1], "run-padded"); is_padded;)
        continue;
    return OK;
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct error error;

    if (serve(&arena, count, words, &error) == OK)
        return 0;
    (void)fprintf(stderr, "error: %s\n", error.detail);
    return 1;
}
