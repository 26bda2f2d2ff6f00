/* Stellar's XDR and strkeys. Whatever is read must be written to the same bytes, so that nothing can hide in it. */
#include <string.h>

#include "base/text.h"
#include "chain/vault_stellar.h"
#include "pay/stellar.h"
#include "stellar/transaction.h"

/* As the wallet does, on a network whose token and vault are whatever the call names. */
static void read_as_call(struct arena *arena, const struct soroban_call *call)
{
    struct network network = {.family = FAMILY_STELLAR, .passphrase = "a network"};
    struct plain_transfer transfer;
    struct vault_request request;

    network.token.address = network.vault = address_from_stellar(call->contract);
    if (soroban_read_transfer(arena, &network, call, &transfer))
        INVARIANT(soroban_call_equal(arena, soroban_transfer(arena, &network, transfer), *call));
    else if (vault_stellar_read_call(arena, &network, call, &request))
        INVARIANT(request.plan == NULL || request.plan->line_count <= PLAN_LINES_MAX);
}

static void read_as_request(struct arena *arena, struct bytes input)
{
    struct stellar_operation operation;
    struct signed_transfer payment;

    struct authorization entry;
    struct error error;
    struct hash network;

    if (authorization_read_preimage(arena, input, &network, &entry, &error) == OK) {
        INVARIANT(bytes_equal(authorization_preimage(arena, network, &entry), input));
        read_as_call(arena, &entry.root.call);
    }
    if (stellar_payment_decode(arena, input, &payment))
        INVARIANT(stellar_payment_decode(arena, stellar_payment_encode(arena, &payment), &payment));
    if (stellar_envelope_find_call(arena, stellar_envelope_unwrap(input), &operation))
        read_as_call(arena, &operation.call);
}

static void read_as_xdr(struct arena *arena, struct bytes input)
{
    struct buffer again = {.arena = arena};
    struct stellar_transaction transaction;
    struct xdr xdr = xdr_open(arena, input);
    struct authorization entry = authorization_read(&xdr);
    struct sc_value value;
    struct error error;

    if (xdr_finish(&xdr, "an entry", &error) == OK) {
        authorization_put(&again, &entry);
        INVARIANT(bytes_equal(buffer_bytes(&again), input));
    }
    if (sc_decode(arena, input, &value, &error) == OK)
        INVARIANT(bytes_equal(sc_encode(arena, value), input));
    if (stellar_envelope_decode(arena, input, &transaction, &error) == OK) {
        struct bytes bare = stellar_envelope_encode(arena, (struct hash){0}, &transaction, NULL);

        /* All but the count of signatures. */
        INVARIANT(bare.length <= input.length && memcmp(bare.data, input.data, bare.length - sizeof(uint32_t)) == 0);
        if (transaction.operation.type == OPERATION_INVOKE)
            read_as_call(arena, &transaction.operation.call);
    }
}

static void read_as_text(struct arena *arena, struct bytes input)
{
    const char *text = text_from_bytes(arena, input);
    struct stellar_address address;
    struct stellar_asset asset;
    struct error error;

    if (stellar_address_parse(text, &address, &error) == OK)
        INVARIANT(strstr(text, stellar_address_format(address).text) != NULL);
    if (stellar_asset_parse(text, &asset, &error) == OK)
        INVARIANT(stellar_asset_contract(arena, (struct hash){0}, &asset).kind == STELLAR_CONTRACT);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};

    read_as_xdr(&arena, (struct bytes){input, length});
    read_as_request(&arena, (struct bytes){input, length});
    read_as_text(&arena, (struct bytes){input, length});
    arena_reset(&arena);
    return 0;
}
