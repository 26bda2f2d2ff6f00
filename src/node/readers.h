/* The open event streams of one route. One thread feeds them all, each from its own place. */
#ifndef TALLYROD_NODE_READERS_H
#define TALLYROD_NODE_READERS_H

#include <pthread.h>

#include "http/server.h"

enum { EVENT_READERS_MAX = 1024, EVENT_READERS_PER_CALLER_MAX = 32 };

struct reader {
    struct reader *next;
    struct http_stream *stream;
    char caller[48];
    int64_t subject; /* the job or the task that it follows */
    int64_t place;   /* the last that it has had */
    int64_t written_ms;
    bool is_over; /* it is dropped */
};

struct readers {
    pthread_mutex_t lock;
    struct reader *first;
};

void readers_open(struct readers *readers);
/* Once nothing else uses it. */
void readers_close(struct readers *readers);

struct reader_event {
    const char *id;
    const char *name;
    const json_t *data;
};

/* Answers the request with a stream, which starts with `first` unless that is NULL. */
MUST_USE enum status readers_add(struct readers *readers, struct http_request *request, int64_t subject, int64_t place,
                                 const struct reader_event *first, struct error *error);
/* Offers `feed` each reader that is not too far behind to take more, and keeps the quiet ones alive. */
MUST_USE enum status readers_serve(struct readers *readers,
                                   enum status (*feed)(void *context, struct reader *reader, struct error *error),
                                   void *context, struct error *error);
void reader_send(struct reader *reader, struct reader_event event);

#endif
