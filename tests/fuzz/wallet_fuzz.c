/* What an agent or an owner sends a wallet: a Pact, a request to sign, and calldata. A Pact that is accepted is stored
 * in a form that reads back the same. */
#include "codec/json.h"
#include "wallet/ask.h"
#include "wallet/pact.h"

#define AT(first) .key = {first}

static const struct network NETWORK = {
    .chain_id = 1,
    .token = {.address = {AT(1)}, .name = "USDC", .version = "2", .asset = {"USDC", 6}},
    .escrow = {AT(2)},
    .arbiter = {AT(3)},
    .uma_arbiter = {AT(4)},
    .channel = {AT(5)},
    .vault = {AT(6)},
    .identity_registry = {AT(7)},
    .reputation_registry = {AT(8)},
};

static void read_as_pact(struct field root)
{
    struct error error;
    struct pact again;
    struct pact pact;

    if (pact_from_json(&NETWORK, root, &pact, &error) != OK)
        return;

    json_t *stored = pact_to_json(root.arena, &NETWORK, &pact);
    INVARIANT(pact_from_json(&NETWORK, field_root(root.arena, stored, ""), &again, &error) == OK);
    INVARIANT(json_equal(stored, pact_to_json(root.arena, &NETWORK, &again)));
}

static void read_as_request(struct field root)
{
    const char *method = json_string_value(field_get(root, "method").value);
    struct grant grant = {.id = "fuzz", .account = {AT(9)}};
    struct error error;
    struct ask ask;

    if (method != NULL && ask_read(&NETWORK, &grant, method, field_get(root, "params"), NULL, &ask, &error) != OK)
        INVARIANT(error.code[0] != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};
    struct intent intent;
    struct error error;
    json_t *json;

    if (json_parse(&arena, (struct bytes){input, length}, &json, &error) == OK) {
        read_as_pact(field_root(&arena, json, ""));
        read_as_request(field_root(&arena, json, ""));
    } else if (length > 0) {
        struct contract_call call = {{AT(input[0] % 10)}, {input + 1, length - 1}};

        if (intent_from_call(&arena, &NETWORK, call, (struct u256){{0}}, &intent, &error) != OK)
            INVARIANT(error.code[0] != '\0');
    }
    arena_reset(&arena);
    return 0;
}
