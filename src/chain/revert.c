#include "chain/revert.h"

#include "base/embedded.h"
#include "base/text.h"
#include "chain/terms.h"
#include "codec/hex.h"
#include "codec/json.h"

enum { UNKNOWN_BYTES_SHOWN = 68 };

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    INVARIANT(text != NULL);
    return text;
}

static const char *describe_argument(struct arena *arena, const json_t *input, struct abi_value value)
{
    if (text_equal(text_of(input, "internalType"), "enum Status") && value.word.limbs[0] < JOB_STATUS_COUNT)
        return JOB_STATUS_NAMES[value.word.limbs[0]];
    return abi_describe(arena, text_of(input, "type"), value);
}

/* `entry` is an item of a compiled ABI. None of our errors has a struct for an argument. */
static bool describe_entry(struct arena *arena, const json_t *entry, struct bytes data, struct error *error)
{
    const char *name = text_of(entry, "name");
    const json_t *inputs = json_object_get(entry, "inputs");
    struct buffer types = {.arena = arena};
    struct buffer shown = {.arena = arena};
    struct abi_value arguments;

    for (size_t i = 0; i < json_array_size(inputs); i++)
        buffer_format(&types, "%s%s", i > 0 ? "," : "", text_of(json_array_get(inputs, i), "type"));
    if (abi_decode_call(arena, text_format(arena, "%s(%s)", name, buffer_text(&types)), data, &arguments, error) != OK)
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        const json_t *input = json_array_get(inputs, i);

        buffer_format(&shown, "%s%s: %s", i > 0 ? ", " : "", text_of(input, "name"),
                      describe_argument(arena, input, arguments.items[i]));
    }
    error_set(error, ERR_REVERTED, name, "the contract refused: %s(%s)", name, buffer_text(&shown));
    return true;
}

static bool describe_from_abi(struct arena *arena, const char *file, struct bytes data, struct error *error)
{
    json_t *abi;

    INVARIANT(json_parse(arena, embedded_file(file), &abi, error) == OK);
    for (size_t i = 0; i < json_array_size(abi); i++) {
        const json_t *entry = json_array_get(abi, i);

        if (text_equal(text_of(entry, "type"), "error") && describe_entry(arena, entry, data, error))
            return true;
    }
    return false;
}

static const char *describe_builtin(struct arena *arena, struct bytes data)
{
    struct abi_value arguments;
    struct error unused;

    if (abi_decode_call(arena, "Error(string)", data, &arguments, &unused) == OK)
        return text_from_bytes(arena, arguments.items[0].bytes);
    if (abi_decode_call(arena, "Panic(uint256)", data, &arguments, &unused) == OK)
        return text_format(arena, "Panic(%s)", u256_format_quantity(arguments.items[0].word).text);
    return data.length == 0 ? "it gave no reason" : NULL;
}

void revert_describe(struct arena *arena, struct bytes data, struct error *error)
{
    static const char *const abi_files[] = {"contracts/Escrow.abi",     "contracts/PanelArbiter.abi",
                                            "contracts/UmaArbiter.abi", "contracts/Channel.abi",
                                            "contracts/Vault.abi",      "contracts/TestDollar.abi"};
    const char *reason = describe_builtin(arena, data);

    if (reason != NULL) {
        error_set(error, ERR_REVERTED, "REVERTED", "the contract refused: %s", reason);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(abi_files); i++) {
        if (describe_from_abi(arena, abi_files[i], data, error))
            return;
    }
    if (data.length > UNKNOWN_BYTES_SHOWN)
        data.length = UNKNOWN_BYTES_SHOWN;
    error_set(error, ERR_REVERTED, "REVERTED", "the contract refused with an unknown error, %s",
              hex_encode(arena, data));
}
