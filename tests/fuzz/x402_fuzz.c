/* A facilitator's request is read or refused with one of the protocol's reasons, and one that is read can be sent. */
#include "chain/token.h"
#include "codec/json.h"
#include "pay/x402.h"

static const struct network NETWORK = {.chain_id = 84532,
                                       .token = {.address.key = {1}, .name = "USDC", .version = "2"}};

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};
    struct x402_claim request;
    struct error error;
    json_t *json;

    if (json_parse(&arena, (struct bytes){input, length}, &json, &error) == OK) {
        if (x402_read_request(field_root(&arena, json, ""), &NETWORK, &request, &error) == OK) {
            transfer_recognise(&arena, &NETWORK, &request.payment);

            struct bytes data = transfer_call(&arena, &NETWORK, &request.payment).data;

            INVARIANT(abi_has_selector(data, TOKEN_RELAY_VRS) || abi_has_selector(data, TOKEN_RELAY_BYTES));
            INVARIANT(request.has_payer && !u256_is_zero(request.payment.value));
        } else {
            INVARIANT(error.status == ERR_INPUT && x402_reason(FAMILY_EVM, &error) != NULL);
        }
    }
    arena_reset(&arena);
    return 0;
}
