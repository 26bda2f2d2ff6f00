#include "evm/abi.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/samples.h"

#define TRANSFER "transfer(address,uint256)"

/* From hexadecimal words with spaces between them. One that ends with '<' is padded on the right. */
static struct bytes words(struct fixture *fixture, const char *text)
{
    struct buffer digits = {.arena = fixture->arena};

    buffer_format(&digits, "0x");
    for (size_t length; *text != '\0'; text += length + strspn(text + length, "< ")) {
        length = strcspn(text, "< ");
        const char *zeros = repeated(fixture, "0", 64 - length);
        bool on_the_right = text[length] == '<';

        buffer_format(&digits, "%s%.*s%s", on_the_right ? "" : zeros, (int)length, text, on_the_right ? zeros : "");
    }
    return from_hex(fixture, buffer_text(&digits));
}

static void dynamic_values_are_laid_out_as_solidity_specifies(void **state)
{
    struct fixture *fixture = *state;
    const char *types = "(bytes,bool,uint256[])";
    struct abi_value list = ABI_TUPLE(fixture->arena, abi_integer(1), abi_integer(2), abi_integer(3));
    struct bytes data =
        abi_encode(fixture->arena, types, ABI_TUPLE(fixture->arena, abi_text("dave"), abi_bool(true), list));
    struct abi_value values;

    assert_true(bytes_equal(data, words(fixture, "60 1 a0 4 64617665< 3 1 2 3")));
    ASSERT_OK(abi_decode(fixture->arena, types, data, &values, fixture->error));
    assert_ptr_equal(values.items[0].bytes.data, data.data + 128);
    assert_true(abi_to_bool(values.items[1]));
    assert_string_equal(abi_describe(fixture->arena, types, values), "(0x64617665, true, [1, 2, 3])");
}

static void a_call_is_read_only_under_its_own_selector(void **state)
{
    struct fixture *fixture = *state;
    struct address payee = {.key = {0xaa, [19] = 0xbb}};
    struct bytes data = abi_encode_call(
        fixture->arena, TRANSFER, ABI_TUPLE(fixture->arena, abi_address(payee), abi_amount(amount_from_units(5))));
    struct abi_value values;
    struct amount amount;

    assert_string_equal(abi_describe(fixture->arena, "bytes4", abi_selector(TRANSFER)), "0xa9059cbb");
    assert_true(abi_has_selector(data, TRANSFER));
    assert_false(abi_has_selector(bytes_slice(data, 0, 3), TRANSFER));
    ASSERT_OK(abi_decode_call(fixture->arena, TRANSFER, data, &values, fixture->error));
    assert_true(address_equal(abi_to_address(values.items[0]), payee));
    ASSERT_OK(abi_to_amount(values.items[1], &amount, fixture->error));
    assert_string_equal(amount_format_units(amount).text, "5");
    ASSERT_REFUSED(abi_decode_call(fixture->arena, "approve(address,uint256)", data, &values, fixture->error),
                   "BAD_ENCODING", "selector of approve");
}

static void a_call_may_have_no_arguments(void **state)
{
    struct fixture *fixture = *state;
    struct bytes data = abi_encode_call(fixture->arena, "decimals()", ABI_NOTHING);
    struct abi_value values;

    assert_string_equal(hex_encode(fixture->arena, data), "0x313ce567");
    ASSERT_OK(abi_decode_call(fixture->arena, "decimals()", data, &values, fixture->error));
    assert_string_equal(abi_describe(fixture->arena, "()", values), "()");
}

static void every_encoding_but_the_standard_one_is_refused(void **state)
{
    struct fixture *fixture = *state;
    static const char *const cases[][3] = {
        {"(uint256)", "", "cut short"},
        {"(uint256[9999999])", "1", "cut short"},
        {"(uint256)", "1 0", "values end after 32"},
        {"()", "0", "values end after 0"},
        {"(bool,bool)", "1 2", "byte 32 is out of range"},
        {"(uint8)", "100", "out of range"},
        {"(int8)", "80", "out of range"},
        {"(int8)", "ff<", "out of range"},
        {"(address)", "10000000000000000000000000000000000000000", "out of range"},
        {"(bytes1)", "0101<", "out of range"},
        {"(bytes)", "20 1 0101<", "padding at byte 65"},
        {"(bytes)", "40 0 0", "offset at byte 0 is 64, but the standard encoding has 32"},
        {"(bytes)", "10000000000000020 0", "offset at byte 0"},
        {"(bytes,bytes)", "40 40 0", "offset at byte 32"},
        {"(bytes,bytes)", "60 40 0 0", "offset at byte 0"},
        {"(bytes)", "20 21 0", "more than the data holds"},
        {"(bytes)", "20 ffffffffffffffff 0", "more than the data holds"},
        {"(uint8[])", "20 800000000000001 0", "more than the data holds"},
        {"(uint8[])", "20 10000000000000001 0", "more than the data holds"},
    };
    struct abi_value values;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_REFUSED(abi_decode(fixture->arena, cases[i][0], words(fixture, cases[i][1]), &values, fixture->error),
                       "BAD_ENCODING", cases[i][2]);
}

static void a_large_input_needs_only_a_few_times_its_size(void **state)
{
    struct fixture *fixture = *state;
    enum { COUNT = 16000 };
    const char *types = "((bool,bytes1[1])[])";
    struct buffer data = {.arena = fixture->arena};
    struct arena arena = {0};
    struct abi_value values;

    buffer_append(&data, words(fixture, text_format(fixture->arena, "20 %x", COUNT)));
    buffer_extend(&data, (size_t)COUNT * 64);
    ASSERT_OK(abi_decode(&arena, types, buffer_bytes(&data), &values, fixture->error));
    assert_int_equal(values.items[0].count, COUNT);
    assert_in_range(arena.total_bytes, 0, 5 * data.length);
    arena_reset(&arena);
}

static void a_word_too_large_for_our_types_is_refused(void **state)
{
    struct fixture *fixture = *state;
    struct amount amount;
    int64_t integer;

    ASSERT_OK(abi_to_integer(abi_integer(INT64_C(1) << 62), &integer, fixture->error));
    assert_int_equal(integer, INT64_C(1) << 62);
    ASSERT_REFUSED(abi_to_integer(abi_integer(INT64_MAX), &integer, fixture->error), "BAD_NUMBER", "2^62");
    ASSERT_REFUSED(abi_to_amount(abi_u256((struct u256){.limbs[2] = 1}), &amount, fixture->error), "BAD_AMOUNT",
                   "2^128");
}

static void a_description_is_safe_to_show_whatever_the_values(void **state)
{
    struct fixture *fixture = *state;
    struct abi_value values = ABI_TUPLE(fixture->arena, abi_u256(u256_negate(u256_from_u64(128))), abi_integer(0xdead),
                                        abi_bytes(LITERAL("é\", \\\x1b[2J\n\xff\0")), ABI_NOTHING);

    assert_string_equal(abi_describe(fixture->arena, "(int8,address,string,bool[])", values),
                        "(-128, 0x000000000000000000000000000000000000dEaD, \"é\\\", \\\\\\u001b[2J\\n?\?\", [])");
}

static bool encoding_aborts(struct fixture *fixture, const char *types, struct abi_value value)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        /* The abort is expected, so it leaves no message and no core. */
        close(STDERR_FILENO);
        prctl(PR_SET_DUMPABLE, 0);
        abi_encode(fixture->arena, types, ABI_TUPLE(fixture->arena, value));
        _exit(0);
    }
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void a_mistake_in_our_own_source_never_becomes_calldata(void **state)
{
    struct fixture *fixture = *state;
    static const char *const malformed[] = {
        "(uint)", "(uint7)", "(uint08)", "(uint264)", "(bytes33)", "(bool", "(bool)x", "(bool[0])", "(())", "bool[]",
    };

    assert_false(encoding_aborts(fixture, "(uint8)", abi_integer(255)));
    assert_true(encoding_aborts(fixture, "(uint8)", abi_integer(256)));
    assert_true(encoding_aborts(fixture, "(uint8,uint8)", abi_integer(1)));
    assert_true(encoding_aborts(fixture, "(uint8)", abi_text("text")));
    assert_true(encoding_aborts(fixture, "(string)", abi_integer(1)));
    assert_true(encoding_aborts(fixture, "(uint8[])", abi_integer(1)));
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_true(encoding_aborts(fixture, malformed[i], ABI_NOTHING));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(dynamic_values_are_laid_out_as_solidity_specifies),
        FIXTURE_TEST(a_call_is_read_only_under_its_own_selector),
        FIXTURE_TEST(a_call_may_have_no_arguments),
        FIXTURE_TEST(every_encoding_but_the_standard_one_is_refused),
        FIXTURE_TEST(a_large_input_needs_only_a_few_times_its_size),
        FIXTURE_TEST(a_word_too_large_for_our_types_is_refused),
        FIXTURE_TEST(a_description_is_safe_to_show_whatever_the_values),
        FIXTURE_TEST(a_mistake_in_our_own_source_never_becomes_calldata),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
