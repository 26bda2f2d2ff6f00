/* Files that the build puts inside the executable. cmake/embedded.cmake generates the definition, and links it into
 * src/chain and the layers above. */
#ifndef TALLYROD_BASE_EMBEDDED_H
#define TALLYROD_BASE_EMBEDDED_H

#include "base/bytes.h"

/* The contents of one of these, which last for ever and are followed by a NUL that `length` does not count:
 *
 *     contracts/Escrow.abi     a contract's ABI, as compact JSON
 *     contracts/Escrow.bin     its creation bytecode, raw
 *     contracts/Escrow.runtime the code that it leaves, with zeros for its immutables
 *     examples/...             any file in that folder, by its path
 *     src/node/openapi.json
 *     web/node.js              what cmake/bundle.mjs makes; and with .gz added, the same compressed
 *
 * An unknown name is a broken invariant. */
struct bytes embedded_file(const char *name);

#endif
