#include "evm/eip712_types.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "evm/message.h"

#define IDENTIFIER_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$"

_Static_assert(EIP712_TYPES_MAX <= 64, "a set of structs is one uint64_t");

/* Names go into the hashed text as they are, so one with a comma or a bracket could pose as other members. */
static bool is_identifier(const char *name)
{
    return strspn(name, IDENTIFIER_START) > 0 && name[strspn(name, IDENTIFIER_START "0123456789")] == '\0';
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct eip712_struct *)left)->name, ((const struct eip712_struct *)right)->name);
}

const struct eip712_struct *eip712_types_find(const struct eip712_types *types, const char *name)
{
    struct eip712_struct wanted = {.name = name};

    return bsearch(&wanted, types->structs, types->count, sizeof wanted, compare_names);
}

static uint64_t bit_of(const struct eip712_types *types, const struct eip712_struct *structure)
{
    return UINT64_C(1) << (structure - types->structs);
}

static enum status resolve_type(const struct eip712_types *types, struct field field, struct eip712_struct *owner,
                                const struct eip712_type **out, struct error *error)
{
    const char *text = json_string_value(field.value);
    size_t length = strcspn(text, "[");
    struct eip712_type *type = ARENA_NEW(field.arena, struct eip712_type, 1);

    type->name = text_format(field.arena, "%.*s", (int)length, text);
    if (!abi_type_parse_elementary(text, length, &type->elementary)) {
        type->structure = eip712_types_find(types, type->name);
        if (type->structure == NULL)
            return FAIL_FIELD(field, error, "there is no type \"%.60s\"", type->name);
        owner->uses |= bit_of(types, type->structure);
    }
    for (const char *rest = text + length; *rest != '\0';) {
        struct eip712_type *array = ARENA_NEW(field.arena, struct eip712_type, 1);

        rest = abi_type_parse_dimension(rest, &array->count);
        if (rest == NULL)
            return FAIL_FIELD(field, error, "\"%.60s\" is not a type: an array's ends with [] or [N], N from 1", text);
        array->element = type;
        type = array;
    }
    *out = type;
    return OK;
}

/* A repeated member would be hashed twice, and so at each level of nesting could double the work. */
static enum status read_member_name(struct field field, struct eip712_struct *owner, size_t index, struct error *error)
{
    const char *name;

    TRY(field_text(field, &name, error));
    if (!is_identifier(name))
        return FAIL_FIELD(field, error, "\"%.60s\" is not an identifier", name);
    for (size_t i = 0; i < index; i++)
        if (text_equal(owner->member_names[i], name))
            return FAIL_FIELD(field, error, "there is already a member \"%.60s\"", name);
    owner->member_names[index] = name;
    return OK;
}

static enum status read_struct(const struct eip712_types *types, struct field members, struct eip712_struct *out,
                               struct error *error)
{
    struct buffer definition = {.arena = members.arena};

    TRY(field_array(members, EIP712_MEMBERS_MAX, &out->member_count, error));
    out->member_names = ARENA_NEW(members.arena, const char *, out->member_count + 1);
    out->member_types = ARENA_NEW(members.arena, const struct eip712_type *, out->member_count);
    buffer_format(&definition, "%s(", out->name);
    for (size_t i = 0; i < out->member_count; i++) {
        struct field member = field_at(members, i);
        struct field type = field_get(member, "type");
        const char *type_text;

        TRY(field_object(member, NULL, error));
        TRY(read_member_name(field_get(member, "name"), out, i, error));
        TRY(field_text(type, &type_text, error));
        buffer_format(&definition, "%s%s %s", i > 0 ? "," : "", type_text, out->member_names[i]);
        if (definition.length >= EIP712_TYPE_BYTES_MAX)
            break;
        TRY(resolve_type(types, type, out, &out->member_types[i], error));
    }
    buffer_format(&definition, ")");
    if (definition.length > EIP712_TYPE_BYTES_MAX)
        return FAIL_FIELD(members, error, "the type is over the limit of %d bytes", EIP712_TYPE_BYTES_MAX);
    out->definition = buffer_text(&definition);
    return OK;
}

json_t *eip712_domain_type(struct field domain)
{
    static const struct {
        const char *name;
        const char *type;
    } standard[] = {
        {"name", "string"},  {"version", "string"}, {"chainId", "uint256"}, {"verifyingContract", "address"},
        {"salt", "bytes32"},
    };
    json_t *members = json_make(domain.arena, "[]");

    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (json_object_get(domain.value, standard[i].name) != NULL)
            json_push(members,
                      json_make(domain.arena, "{s:s, s:s}", "name", standard[i].name, "type", standard[i].type));
    return members;
}

static enum status read_names(struct field types, struct eip712_types *out, struct error *error)
{
    if (json_object_size(types.value) > EIP712_TYPES_MAX)
        return FAIL_FIELD(types, error, "there are more than the limit of %d types", EIP712_TYPES_MAX);
    *out = (struct eip712_types){ARENA_NEW(types.arena, struct eip712_struct, json_object_size(types.value)), 0};
    for (void *at = json_object_iter(types.value); at != NULL; at = json_object_iter_next(types.value, at)) {
        const char *name = json_object_iter_key(at);
        struct abi_type elementary;

        if (!is_identifier(name))
            return FAIL_FIELD(types, error, "\"%.60s\" is not an identifier", name);
        if (abi_type_parse_elementary(name, strlen(name), &elementary))
            return FAIL_FIELD(types, error, "%s is one of Solidity's own types, and cannot be defined", name);
        out->structs[out->count++].name = name;
    }
    qsort(out->structs, out->count, sizeof *out->structs, compare_names);
    return OK;
}

enum status eip712_types_read(struct field types, struct field domain, struct eip712_types *out, struct error *error)
{
    TRY(field_object(types, NULL, error));
    if (!field_present(field_get(types, EIP712_DOMAIN_TYPE))) {
        types.value = json_keep(types.arena, json_copy(types.value));
        json_put(types.value, EIP712_DOMAIN_TYPE, eip712_domain_type(domain));
    }
    TRY(read_names(types, out, error));
    for (size_t i = 0; i < out->count; i++)
        TRY(read_struct(out, field_get(types, out->structs[i].name), &out->structs[i], error));
    for (size_t i = 0; i < out->count; i++) {
        struct arena scratch = {0};

        out->structs[i].type_hash = keccak256(bytes_from_text(eip712_types_encode(&scratch, out, &out->structs[i])));
        arena_reset(&scratch);
    }
    return OK;
}

/* Adds to the set `reached` all that `structure` uses, at any remove. */
static uint64_t reach(const struct eip712_types *types, const struct eip712_struct *structure, uint64_t reached)
{
    reached |= bit_of(types, structure);
    for (const struct eip712_struct *other = types->structs; other < types->structs + types->count; other++)
        if ((structure->uses & ~reached & bit_of(types, other)) != 0)
            reached = reach(types, other, reached);
    return reached;
}

const char *eip712_types_encode(struct arena *arena, const struct eip712_types *types,
                                const struct eip712_struct *primary)
{
    struct buffer out = {.arena = arena};
    uint64_t reached = reach(types, primary, 0);

    buffer_append(&out, bytes_from_text(primary->definition));
    for (const struct eip712_struct *other = types->structs; other < types->structs + types->count; other++)
        if (other != primary && (reached & bit_of(types, other)) != 0)
            buffer_append(&out, bytes_from_text(other->definition));
    return buffer_text(&out);
}
