#include "chain/rpc.h"

#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "evm/abi.h"
#include "support/service.h"
#include "support/wire.h"

#define SCRIPT(...) wire_script_start(fixture, (const char *[]){__VA_ARGS__, NULL})
#define REPLY(status, body) wire_reply(fixture, (status), (body))
#define RESULT REPLY("200 OK", "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"0x2a\"}")
#define FAILURE(object) REPLY("200 OK", "{\"jsonrpc\":\"2.0\",\"id\":1,\"error\":" object "}")

static enum status ask(struct fixture *fixture, struct wire_script *script, struct field *out)
{
    const char *url = text_format(fixture->arena, "%s/v3/api-key", wire_script_url(script));

    return rpc_call(rpc_for_chain(service_client(fixture), url), fixture->arena, "eth_call", NULL, out, fixture->error);
}

static void an_overloaded_provider_is_asked_again(void **state)
{
    struct fixture *fixture = *state;
    struct field result;

    ASSERT_OK(ask(fixture,
                  SCRIPT(REPLY("503 Service Unavailable", "<html>"), REPLY("429 Too Many Requests", ""),
                         FAILURE("{\"code\":-32005,\"message\":\"Rate limit exceeded\"}"), RESULT),
                  &result));
    assert_string_equal(json_string_value(result.value), "0x2a");
}

static void one_that_stays_overloaded_is_unreachable_and_its_key_is_not_shown(void **state)
{
    struct fixture *fixture = *state;
    const char *busy = REPLY("502 Bad Gateway", "<html>");
    struct field result;

    ASSERT_FAILS(ask(fixture, SCRIPT(busy, busy, busy, busy), &result), ERR_UNREACHABLE, "UNREACHABLE");
    ASSERT_DETAIL_HAS("502");
    assert_null(strstr(fixture->error->detail, "api-key"));
}

static void a_refusal_is_not_repeated_whatever_its_http_status(void **state)
{
    struct fixture *fixture = *state;
    struct field result;

    ASSERT_FAILS(ask(fixture,
                     SCRIPT(REPLY("400 Bad Request", "{\"error\":{\"code\":-32005,\"message\":\"range too wide\"}}")),
                     &result),
                 ERR_REMOTE, "RPC_ERROR");
    ASSERT_DETAIL_HAS("range too wide");
    ASSERT_FAILS(ask(fixture, SCRIPT(REPLY("404 Not Found", "<html>Welcome</html>")), &result), ERR_REMOTE,
                 "BAD_REPLY");
}

static void a_page_a_rate_limit_and_a_lagging_replica_are_each_tried_again(void **state)
{
    struct fixture *fixture = *state;
    const char *page = REPLY("200 OK", "<html>Just a moment</html>");
    struct field result;

    ASSERT_OK(ask(
        fixture,
        SCRIPT(page, REPLY("200 OK", "{\"error\":{\"code\":-32007,\"message\":\"15/second request limit reached\"}}"),
               REPLY("200 OK", "{\"error\":{\"code\":-32000,\"message\":\"header not found\"}}"),
               REPLY("200 OK", "{\"result\":7}")),
        &result));
    assert_int_equal(json_integer_value(result.value), 7);
    ASSERT_FAILS(ask(fixture, SCRIPT(page, page, page, page), &result), ERR_REMOTE, "BAD_REPLY");
}

static void a_revert_is_decoded_and_one_that_speaks_of_rate_limits_is_still_a_revert(void **state)
{
    struct fixture *fixture = *state;
    struct field result;

    ASSERT_FAILS(ask(fixture,
                     SCRIPT(FAILURE("{\"code\":3,\"message\":\"execution reverted: rate limit\",\"data\":\"0x4e487b71"
                                    "0000000000000000000000000000000000000000000000000000000000000011\"}")),
                     &result),
                 ERR_REVERTED, "REVERTED");
    ASSERT_DETAIL_HAS("Panic(0x11)");
    ASSERT_FAILS(ask(fixture, SCRIPT(FAILURE("{\"code\":-32000,\"message\":\"execution reverted\"}")), &result),
                 ERR_REVERTED, "REVERTED");
}

static void a_revert_whose_bytes_anvil_copied_into_its_message_is_decoded(void **state)
{
    struct fixture *fixture = *state;
    struct arena *arena = fixture->arena;
    struct bytes data =
        abi_encode_call(arena, "WrongStatus(uint256,uint8)", ABI_TUPLE(arena, abi_integer(1), abi_integer(3)));
    const char *body = text_format(arena,
                                   "{\"error\":{\"code\":3,\"message\":\"execution reverted: \\u0000\\u0000\\u0003\","
                                   "\"data\":\"%s\"}}",
                                   hex_encode(arena, data));
    struct field result;

    ASSERT_FAILS(ask(fixture, SCRIPT(REPLY("200 OK", body)), &result), ERR_REVERTED, "WrongStatus");
    ASSERT_DETAIL_HAS("WrongStatus(jobId: 1, status: Accepted)");
    ASSERT_OK(ask(fixture, SCRIPT(REPLY("200 OK", "{\"result\":\"\\\\u0000\"}")), &result));
    assert_string_equal(json_string_value(result.value), "\\u0000");
}

static void every_error_of_a_wallet_reaches_its_caller_whole(void **state)
{
    struct fixture *fixture = *state;

    for (enum status status = ERR_INPUT; status <= ERR_STOPPED; status++) {
        struct error sent;
        struct field result;

        error_set(&sent, status, "A_CODE", "a rate limit was reverted");
        error_set_hint(&sent, "a hint");
        json_t *reply = json_make(fixture->arena, "{sO}", "error", rpc_error_to_json(fixture->arena, &sent));

        ASSERT_FAILS(ask(fixture, SCRIPT(REPLY("200 OK", json_compact(fixture->arena, reply))), &result),
                     status == ERR_STOPPED ? ERR_UNREACHABLE : status, "A_CODE");
        assert_string_equal(fixture->error->detail, sent.detail);
        assert_string_equal(fixture->error->hint, sent.hint);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_overloaded_provider_is_asked_again),
        FIXTURE_TEST(one_that_stays_overloaded_is_unreachable_and_its_key_is_not_shown),
        FIXTURE_TEST(a_refusal_is_not_repeated_whatever_its_http_status),
        FIXTURE_TEST(a_page_a_rate_limit_and_a_lagging_replica_are_each_tried_again),
        FIXTURE_TEST(a_revert_is_decoded_and_one_that_speaks_of_rate_limits_is_still_a_revert),
        FIXTURE_TEST(a_revert_whose_bytes_anvil_copied_into_its_message_is_decoded),
        FIXTURE_TEST(every_error_of_a_wallet_reaches_its_caller_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
