/* What comes from a signer or another party: a link's frames, a signed transaction, and an account's sealed file, whose
 * passphrase is "fuzz". The same input is read as each. */
#include <unistd.h>

#include "codec/json.h"
#include "crypto/seal.h"
#include "evm/transaction.h"
#include "threshold/duct.h"
#include "threshold/share.h"

enum { PIPE_BYTES = 4096 };

static void read_as_frames(struct bytes input)
{
    struct frame frame = {0};
    struct error error;
    size_t seen = 0;
    int fds[2];

    INVARIANT(pipe(fds) == 0 && write(fds[1], input.data, input.length) == (ssize_t)input.length);

    struct duct *duct = duct_open_pipes(fds[0], fds[1]);
    while (duct_step(duct, &frame, &error) == OK && frame.kind != 0)
        seen += frame.payload.length + 1;
    INVARIANT(seen <= input.length);
    duct_close(duct);
}

static void read_as_transaction(struct arena *arena, struct bytes input)
{
    struct transaction transaction = {.chain_id = 1, .gas = PLAIN_TRANSFER_GAS};
    struct signature signature;

    if (transaction_read_signature(arena, &transaction, input, &signature))
        INVARIANT(bytes_equal(transaction_encode(arena, &transaction, &signature), input));
}

static void read_as_file(struct arena *arena, struct bytes input)
{
    struct secret *passphrase = secret_open(bytes_from_text("fuzz"));
    struct parties parties;
    struct bytes contents;
    struct error error;
    json_t *json;
    int64_t cost;

    secret_close_with(arena, passphrase);
    if (json_parse(arena, input, &json, &error) != OK)
        return;

    struct field file = field_root(arena, json, "");
    if (parties_read(field_get(file, "parties"), (struct hash){0}, &parties, &error) == OK)
        INVARIANT(parties.count >= PARTIES_MIN && parties.count <= PARTIES_MAX);
    /* The real limit allows seconds of work. Nobody can forge a tag. */
    if (field_integer(field_get(field_get(file, "sealed"), "scrypt_log_n"), 3, INT32_MAX, &cost, &error) != OK)
        INVARIANT(seal_open(arena, json, passphrase, &contents, &error) != OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};

    read_as_frames((struct bytes){input, length < PIPE_BYTES ? length : PIPE_BYTES});
    read_as_transaction(&arena, (struct bytes){input, length});
    read_as_file(&arena, (struct bytes){input, length});
    arena_reset(&arena);
    return 0;
}
