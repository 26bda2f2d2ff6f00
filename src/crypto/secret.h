/* Guarded memory for passphrases and keys: locked where the system allows, left out of core dumps, wiped on close. */
#ifndef TALLYROD_CRYPTO_SECRET_H
#define TALLYROD_CRYPTO_SECRET_H

#include "base/bytes.h"

enum { SECRET_BYTES_MAX = 1024 };

struct secret;

struct secret *secret_open(struct bytes bytes); /* copies */
/* The first line of a text file, decoded as in codec/document.h and without its line end. It must not be empty. */
MUST_USE enum status secret_open_file(const char *path, struct secret **out, struct error *error);
/* The same from standard input, which must not be a terminal, since that would echo it. */
MUST_USE enum status secret_open_input(struct secret **out, struct error *error);
/* Asks on the controlling terminal, with echo off. With no terminal: ERR_INPUT, with the code NO_TERMINAL.
 * Ctrl-C is ERR_STOPPED, and an empty answer is refused. */
MUST_USE enum status secret_open_prompt(const char *prompt, struct secret **out, struct error *error);
struct bytes secret_bytes(const struct secret *secret);
void secret_close(struct secret *secret);                           /* NULL is allowed */
void secret_close_with(struct arena *arena, struct secret *secret); /* leaves that to the arena */

#endif
