#include "wasm/gate.h"

#include <inttypes.h>

#include "base/text.h"
#include "wasm/guest.h"
#include "wasm/scan.h"

enum section { CUSTOM, TYPES, IMPORTS, FUNCTIONS, TABLES, MEMORIES, GLOBALS, EXPORTS, CODE = 10, DATA_COUNT = 12 };
enum { FUNCTION_TYPE = 0x60, FUNCTION_KIND = 0, END = 0x0b, HAS_MAXIMUM = 1, IS_SHARED = 2, NAME_BYTES_SHOWN = 64 };
enum { ITEMS_MAX = 1000000 }; /* of one section, as engines have it */

#define SIGNATURE(text)                                                                                                \
    {                                                                                                                  \
        (const uint8_t *)(text), sizeof(text) - 1                                                                      \
    }

/* A signature is as a module encodes it: the parameters and then the results, each after its count. */
static const struct {
    const char *name;
    struct bytes signature;
} INTERFACE[] = {
    {GUEST_FEATURE_COUNT, SIGNATURE("\x00\x01\x7f")},
    {GUEST_FEATURE, SIGNATURE("\x01\x7f\x01\x7c")},
    {GUEST_FEATURE_SCALED, SIGNATURE("\x02\x7f\x7f\x01\x7e")},
};
static const struct bytes ENTRY_SIGNATURE = SIGNATURE("\x00\x01\x7f");

struct function {
    uint32_t type;
    size_t next_call; /* its calls are the scan's, from here up to `end_of_calls` */
    size_t end_of_calls;
    enum { UNSEEN, ON_PATH, CLEARED } visit;
};

struct survey {
    struct scan scan;
    struct bytes *signatures;
    uint32_t type_count;
    uint32_t import_count;
    struct function *functions; /* the module's own, which are numbered after the imports */
    uint32_t function_count;
    bool has_entry;
};

static bool has_signature(const struct survey *survey, uint32_t type, struct bytes signature)
{
    return type < survey->type_count && bytes_equal(survey->signatures[type], signature);
}

static struct function *own_function(const struct survey *survey, uint32_t index)
{
    bool is_own = index >= survey->import_count && index - survey->import_count < survey->function_count;

    return is_own ? &survey->functions[index - survey->import_count] : NULL;
}

static const char *shown_name(struct arena *arena, struct bytes name)
{
    size_t length = name.length < NAME_BYTES_SHOWN ? name.length : NAME_BYTES_SHOWN;

    return text_printable(arena, text_from_bytes(arena, bytes_slice(name, 0, length)));
}

static void read_type(struct survey *survey, uint32_t index)
{
    struct scan *scan = &survey->scan;

    if (scan_byte(scan) != FUNCTION_TYPE)
        scan_refuse(scan, "features", "only functions' types are allowed");

    size_t start = scan->offset;
    for (int list = 0; list < 2; list++) {
        for (uint32_t left = scan_length(scan); left > 0; left--)
            scan_check_value_type(scan, scan_byte(scan));
    }
    survey->signatures[index] = bytes_slice(scan->module, start, scan->offset - start);
}

static void read_import(struct survey *survey, uint32_t index)
{
    struct scan *scan = &survey->scan;
    struct bytes module = scan_bytes(scan, scan_length(scan));
    struct bytes name = scan_bytes(scan, scan_length(scan));
    bool is_ours = scan_byte(scan) == FUNCTION_KIND && bytes_equal(module, bytes_from_text(GUEST_MODULE));

    survey->import_count = index + 1;
    for (size_t i = 0; is_ours && i < COUNT_OF(INTERFACE); i++) {
        if (!bytes_equal(name, bytes_from_text(INTERFACE[i].name)))
            continue;
        if (!has_signature(survey, scan_u32(scan), INTERFACE[i].signature))
            scan_refuse(scan, "imports", GUEST_MODULE ".%s has another type in the guest interface", INTERFACE[i].name);
        return;
    }
    scan_refuse(scan, "imports", "%s.%s is not a function of the guest interface", shown_name(scan->arena, module),
                shown_name(scan->arena, name));
}

static void read_function_type(struct survey *survey, uint32_t index)
{
    survey->functions[index].type = scan_u32(&survey->scan);
}

/* A larger maximum is no fault, since growth past the limit simply fails. */
static void read_limits(struct scan *scan, uint32_t index, const char *rule, uint32_t limit, const char *unit)
{
    uint8_t flags = scan_byte(scan);

    if ((flags & IS_SHARED) != 0)
        scan_refuse(scan, "no-threads", "it is shared");
    if (flags > HAS_MAXIMUM || index > 0)
        scan_refuse(scan, rule, "only one is allowed, of the ordinary 32-bit kind");

    uint32_t initial = scan_u32(scan);
    if (initial > limit)
        scan_refuse(scan, rule, "it starts with %" PRIu32 " %s, over the limit of %" PRIu32, initial, unit, limit);
    if (flags == HAS_MAXIMUM)
        (void)scan_u32(scan);
}

static void read_table(struct survey *survey, uint32_t index)
{
    scan_check_value_type(&survey->scan, scan_byte(&survey->scan));
    read_limits(&survey->scan, index, "table", GUEST_TABLE_ELEMENTS_MAX, "elements");
}

static void read_memory(struct survey *survey, uint32_t index)
{
    read_limits(&survey->scan, index, "memory", GUEST_MEMORY_BYTES_MAX / GUEST_PAGE_BYTES, "pages of 64 KiB");
}

static void read_global(struct survey *survey, uint32_t index)
{
    struct scan *scan = &survey->scan;

    (void)index;
    scan_check_value_type(scan, scan_byte(scan));
    (void)scan_byte(scan);
    while (scan_instruction(scan) != END && !scan->is_refused)
        continue;
}

static void read_export(struct survey *survey, uint32_t index)
{
    struct scan *scan = &survey->scan;
    struct bytes name = scan_bytes(scan, scan_length(scan));
    bool is_function = scan_byte(scan) == FUNCTION_KIND;
    const struct function *function = own_function(survey, scan_u32(scan));

    (void)index;
    if (bytes_equal(name, bytes_from_text(GUEST_ENTRY)))
        survey->has_entry = is_function && function != NULL && has_signature(survey, function->type, ENTRY_SIGNATURE);
}

static void read_body(struct survey *survey, uint32_t index)
{
    struct scan *scan = &survey->scan;
    struct function *function = own_function(survey, survey->import_count + index);
    uint32_t length = scan_length(scan);
    size_t section_end = scan->end;

    scan->part_index += survey->import_count;
    if (function == NULL) {
        scan_refuse(scan, "well-formed", "it has a body but no type");
        return;
    }
    scan->end = scan->offset + length;
    for (uint32_t left = scan_length(scan); left > 0; left--) {
        (void)scan_u32(scan);
        scan_check_value_type(scan, scan_byte(scan));
    }
    function->next_call = scan->call_count;
    while (scan_has_more(scan))
        (void)scan_instruction(scan);
    function->end_of_calls = scan->call_count;
    scan->end = section_end;
}

/* The others hold nothing that a rule is about. */
static const struct {
    const char *part;
    void (*read)(struct survey *survey, uint32_t index);
} SECTIONS[DATA_COUNT + 1] = {
    [TYPES] = {"type", read_type},
    [IMPORTS] = {"import", read_import},
    [FUNCTIONS] = {"function", read_function_type},
    [TABLES] = {"table", read_table},
    [MEMORIES] = {"memory", read_memory},
    [GLOBALS] = {"global", read_global},
    [EXPORTS] = {"export", read_export},
    [CODE] = {"function", read_body},
};

static void read_items(struct survey *survey, uint8_t id)
{
    struct scan *scan = &survey->scan;
    uint32_t count = scan_length(scan);

    if (count > ITEMS_MAX) {
        scan_refuse(scan, "size", "it has more than the limit of %d items", ITEMS_MAX);
        return;
    }
    if (id == TYPES) {
        survey->signatures = ARENA_NEW(scan->arena, struct bytes, count);
        survey->type_count = count;
    } else if (id == FUNCTIONS) {
        survey->functions = ARENA_NEW(scan->arena, struct function, count);
        survey->function_count = count;
    }
    for (uint32_t i = 0; i < count && !scan->is_refused; i++) {
        scan_enter(scan, SECTIONS[id].part, i);
        SECTIONS[id].read(survey, i);
    }
    if (scan_has_more(scan))
        scan_refuse(scan, "well-formed", "its section goes on after its last item");
}

static void read_sections(struct survey *survey)
{
    struct scan *scan = &survey->scan;
    bool is_seen[COUNT_OF(SECTIONS)] = {false};

    for (uint32_t index = 0; scan_has_more(scan); index++, scan->end = scan->module.length) {
        scan_enter(scan, "section", index);

        uint8_t id = scan_byte(scan);
        uint32_t length = scan_length(scan);
        scan->end = scan->offset + length;
        if (id >= COUNT_OF(SECTIONS)) {
            scan_refuse(scan, "features", "it is from an extension that is not allowed, such as exceptions");
            return;
        }
        if (id != CUSTOM && is_seen[id])
            scan_refuse(scan, "well-formed", "there is another of its kind");
        is_seen[id] = true;
        if (SECTIONS[id].read != NULL)
            read_items(survey, id);
        scan->offset = scan->end;
    }
}

/* A depth-first search with a stack of its own, since a module decides how deep it goes. */
static void find_recursion(struct survey *survey)
{
    struct scan *scan = &survey->scan;
    uint32_t *path = ARENA_NEW(scan->arena, uint32_t, survey->function_count);

    for (uint32_t first = 0; first < survey->function_count; first++) {
        path[0] = first;
        for (size_t depth = 1; depth > 0 && !scan->is_refused;) {
            struct function *caller = &survey->functions[path[depth - 1]];

            caller->visit = caller->next_call < caller->end_of_calls ? ON_PATH : CLEARED;
            if (caller->visit == CLEARED) {
                depth--;
                continue;
            }

            struct call_site call = scan->calls[caller->next_call++];
            const struct function *callee = own_function(survey, call.callee);
            if (callee != NULL && callee->visit == UNSEEN) {
                path[depth++] = call.callee - survey->import_count;
            } else if (callee != NULL && callee->visit == ON_PATH) {
                scan->offset = call.offset;
                scan_enter(scan, "function", path[depth - 1] + survey->import_count);
                scan_refuse(scan, "no-recursion", "its call to function %" PRIu32 " can lead back to it", call.callee);
            }
        }
    }
}

enum status gate_admit(struct arena *arena, struct bytes module, struct gate_profile profile, struct error *error)
{
    static const struct bytes preamble = SIGNATURE(WASM_MAGIC "\x01\0\0\0");
    struct survey survey = {.scan = {.arena = arena, .module = module, .profile = profile, .error = error}};
    struct scan *scan = &survey.scan;

    scan->end = module.length;
    if (module.length > GUEST_BYTES_MAX)
        scan_refuse(scan, "size", "it is over the limit of %s", text_size(GUEST_BYTES_MAX).text);
    if (module.length < preamble.length || !bytes_equal(scan_bytes(scan, preamble.length), preamble))
        scan_refuse(scan, "well-formed", "it is not a core Wasm module of version 1");
    if (scan->is_refused)
        return ERR_INPUT;

    /* A call takes at least two bytes. */
    scan->calls = ARENA_NEW(arena, struct call_site, profile.is_strict ? module.length / 2 : 0);
    read_sections(&survey);
    if (profile.is_strict)
        find_recursion(&survey);
    scan->part = NULL;
    if (profile.needs_entry && !survey.has_entry)
        scan_refuse(scan, "entry", "it must export a function `" GUEST_ENTRY "` that takes nothing and gives an i32");
    return scan->is_refused ? ERR_INPUT : OK;
}
