/* Functions that write with no bound, leave text unterminated, keep hidden state or cannot report a failure.
 * .clang-tidy puts this before every file. base/text.h and base/bytes.h have what to use instead. */
#ifndef TALLYROD_BANNED_H
#define TALLYROD_BANNED_H

/* These declare the functions, so they must come before the ban. */
#if __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif

#pragma GCC poison strcpy stpcpy strcat strncpy stpncpy strncat strtok
#pragma GCC poison sprintf vsprintf gets scanf fscanf sscanf vscanf vfscanf vsscanf
#pragma GCC poison atoi atol atoll atof

#endif
