/* Figures in Prometheus's text format. */
#ifndef TALLYROD_HTTP_METRICS_H
#define TALLYROD_HTTP_METRICS_H

#include "base/bytes.h"

/* Starts a family. `type` is "counter", "gauge" or "histogram". Its samples must follow it. */
void metrics_declare(struct buffer *text, const char *name, const char *type, const char *help);
/* A family with one sample. */
void metrics_add(struct buffer *text, const char *name, const char *type, const char *help, int64_t value);
/* Those that Prometheus's own libraries give of a process, and the version. */
void metrics_add_process(struct buffer *text, int64_t started_s);

#endif
