/* The instructions that a guest may have: those of Wasm 2.0, but for vectors and external references. */
#include "wasm/scan.h"

enum operands { NOTHING, BLOCK_TYPE, INDEX, TWO_INDEXES, LABELS, VALUE_TYPES, SIGNED, FOUR_BYTES, EIGHT_BYTES };
enum { LOOP = 0x03, CALL = 0x10, CALL_INDIRECT = 0x11, EMPTY_BLOCK = 0x40, BULK = 0xfc, ATOMIC = 0xfe };

struct opcodes {
    uint8_t first;
    uint8_t last;
    enum operands operands;
    bool is_float;
};

/* clang-format off */
static const struct opcodes PLAIN[] = {
    {0x00, 0x01, NOTHING, false},     /* unreachable, nop */
    {0x02, 0x04, BLOCK_TYPE, false},  /* block, loop, if */
    {0x05, 0x05, NOTHING, false},     /* else */
    {0x0b, 0x0b, NOTHING, false},     /* end */
    {0x0c, 0x0d, INDEX, false},       /* br, br_if */
    {0x0e, 0x0e, LABELS, false},      /* br_table */
    {0x0f, 0x0f, NOTHING, false},     /* return */
    {0x10, 0x10, INDEX, false},       /* call */
    {0x11, 0x11, TWO_INDEXES, false}, /* call_indirect */
    {0x1a, 0x1b, NOTHING, false},     /* drop, select */
    {0x1c, 0x1c, VALUE_TYPES, false}, /* select with a type */
    {0x20, 0x26, INDEX, false},       /* locals, globals and tables */
    {0x2a, 0x2b, TWO_INDEXES, true},  /* loads and stores, with an alignment and an offset */
    {0x38, 0x39, TWO_INDEXES, true},
    {0x28, 0x3e, TWO_INDEXES, false},
    {0x3f, 0x40, INDEX, false},       /* memory.size, memory.grow */
    {0x41, 0x42, SIGNED, false},      /* constants */
    {0x43, 0x43, FOUR_BYTES, true},
    {0x44, 0x44, EIGHT_BYTES, true},
    {0x5b, 0x66, NOTHING, true},      /* comparisons, arithmetic and conversions */
    {0x8b, 0xa6, NOTHING, true},
    {0xa8, 0xab, NOTHING, true},
    {0xae, 0xbf, NOTHING, true},
    {0x45, 0xc4, NOTHING, false},
    {0xd0, 0xd0, SIGNED, false},      /* ref.null */
    {0xd1, 0xd1, NOTHING, false},     /* ref.is_null */
    {0xd2, 0xd2, INDEX, false},       /* ref.func */
};

static const struct opcodes AFTER_BULK[] = {
    {0, 7, NOTHING, true},        /* saturating conversions */
    {8, 8, TWO_INDEXES, false},   /* memory.init */
    {10, 10, TWO_INDEXES, false}, /* memory.copy */
    {12, 12, TWO_INDEXES, false}, /* table.init */
    {14, 14, TWO_INDEXES, false}, /* table.copy */
    {9, 17, INDEX, false},        /* the drops and fills, table.grow, table.size */
};
/* clang-format on */

/* The first row that has it. */
static const struct opcodes *find(const struct opcodes *table, size_t count, uint32_t opcode)
{
    for (size_t i = 0; i < count; i++) {
        if (opcode >= table[i].first && opcode <= table[i].last)
            return &table[i];
    }
    return NULL;
}

/* It is nothing, a value's type, or the index of a function's type: a signed number that is not negative. */
static void read_block_type(struct scan *scan)
{
    uint8_t first = scan_byte(scan);

    if (first >= 0x80)
        scan_skip_signed(scan);
    else if (first > EMPTY_BLOCK)
        scan_check_value_type(scan, first);
}

/* Gives the last index among them. */
static uint32_t read_operands(struct scan *scan, enum operands operands)
{
    switch (operands) {
    case NOTHING: break;
    case BLOCK_TYPE: read_block_type(scan); break;
    case INDEX: return scan_u32(scan);
    case TWO_INDEXES: (void)scan_u32(scan); return scan_u32(scan);
    case LABELS:
        for (uint32_t left = scan_length(scan); left > 0; left--)
            (void)scan_u32(scan);
        return scan_u32(scan);
    case VALUE_TYPES:
        for (uint32_t left = scan_length(scan); left > 0; left--)
            scan_check_value_type(scan, scan_byte(scan));
        break;
    case SIGNED: scan_skip_signed(scan); break;
    case FOUR_BYTES: (void)scan_bytes(scan, 4); break;
    case EIGHT_BYTES: (void)scan_bytes(scan, 8); break;
    }
    return 0;
}

static void check_strictly(struct scan *scan, uint8_t opcode, const struct opcodes *kind, uint32_t index)
{
    if (opcode == LOOP)
        scan_refuse(scan, "no-loops", "the strict profile allows no loop");
    else if (opcode == CALL_INDIRECT)
        scan_refuse(scan, "no-indirect-calls", "the strict profile allows no call through a table");
    else if (kind->is_float)
        scan_refuse(scan, "no-floats", "the strict profile allows no floating-point instruction");
    else if (opcode == CALL && !scan->is_refused)
        scan->calls[scan->call_count++] = (struct call_site){index, (uint32_t)scan->item_start};
}

uint8_t scan_instruction(struct scan *scan)
{
    scan->item_start = scan->offset;

    uint8_t opcode = scan_byte(scan);
    const struct opcodes *kind =
        opcode == BULK ? find(AFTER_BULK, COUNT_OF(AFTER_BULK), scan_u32(scan)) : find(PLAIN, COUNT_OF(PLAIN), opcode);
    if (opcode == ATOMIC) {
        scan_refuse(scan, "no-threads", "atomic instructions are not allowed");
    } else if (kind == NULL) {
        scan_refuse(scan, "features", "the instruction 0x%02x is from an extension that is not allowed, such as SIMD",
                    opcode);
    } else {
        uint32_t index = read_operands(scan, kind->operands);

        if (scan->profile.is_strict)
            check_strictly(scan, opcode, kind, index);
    }
    return opcode;
}
