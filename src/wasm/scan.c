#include "wasm/scan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { U32_BYTES_MAX = 5, S64_BYTES_MAX = 10, MORE = 0x80 };
enum { I32 = 0x7f, I64 = 0x7e, F32 = 0x7d, F64 = 0x7c, FUNCREF = 0x70 };

void scan_refuse(struct scan *scan, const char *rule, const char *format, ...)
{
    char cause[256];
    va_list arguments;

    if (scan->is_refused)
        return;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    scan->is_refused = true;
    if (scan->part == NULL)
        error_set(scan->error, ERR_INPUT, "INADMISSIBLE", "rule %s, in the module: %s", rule, cause);
    else
        error_set(scan->error, ERR_INPUT, "INADMISSIBLE", "rule %s, in %s %" PRIu32 " at byte 0x%zx: %s", rule,
                  scan->part, scan->part_index, scan->item_start, cause);
}

bool scan_has_more(const struct scan *scan)
{
    return !scan->is_refused && scan->offset < scan->end;
}

void scan_enter(struct scan *scan, const char *part, uint32_t index)
{
    scan->part = part;
    scan->part_index = index;
    scan->item_start = scan->offset;
}

struct bytes scan_bytes(struct scan *scan, size_t length)
{
    if (!scan->is_refused && length > scan->end - scan->offset)
        scan_refuse(scan, "well-formed", "it ends too soon");
    if (scan->is_refused)
        return (struct bytes){0};
    scan->offset += length;
    return bytes_slice(scan->module, scan->offset - length, length);
}

uint8_t scan_byte(struct scan *scan)
{
    struct bytes one = scan_bytes(scan, 1);

    return one.length == 1 ? one.data[0] : 0;
}

uint32_t scan_u32(struct scan *scan)
{
    uint64_t value = 0;

    for (unsigned i = 0; i < U32_BYTES_MAX; i++) {
        uint8_t byte = scan_byte(scan);

        value |= (uint64_t)(byte & ~MORE) << 7 * i;
        if (byte < MORE && value <= UINT32_MAX)
            return scan->is_refused ? 0 : (uint32_t)value;
    }
    scan_refuse(scan, "well-formed", "a number is too long");
    return 0;
}

void scan_skip_signed(struct scan *scan)
{
    for (unsigned i = 0; i < S64_BYTES_MAX; i++) {
        if (scan_byte(scan) < MORE)
            return;
    }
    scan_refuse(scan, "well-formed", "a number is too long");
}

uint32_t scan_length(struct scan *scan)
{
    uint32_t length = scan_u32(scan);

    if (length > scan->end - scan->offset)
        scan_refuse(scan, "well-formed", "it ends too soon");
    return scan->is_refused ? 0 : length;
}

void scan_check_value_type(struct scan *scan, uint8_t type)
{
    if ((type == F32 || type == F64) && scan->profile.is_strict)
        scan_refuse(scan, "no-floats", "the strict profile allows no floating-point type");
    else if (type != I32 && type != I64 && type != F32 && type != F64 && type != FUNCREF)
        scan_refuse(scan, "features", "the type 0x%02x is from an extension that is not allowed", type);
}
