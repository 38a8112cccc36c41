/* local_socket.h: Unix stream sockets in a folder, whose path may be too long for an address.
 * The first two return a descriptor that the caller closes, or -1 with errno set. */
#pragma once

#include <sys/types.h>

/* Does not wait: a server whose backlog is full gives EAGAIN. The descriptor blocks. */
int local_socket_connect(const char *folder, const char *name);
/* Replaces a socket that is there. The descriptor does not block. */
int local_socket_listen(const char *folder, const char *name);

/* As send(), with an open file attached unless `file` is -1. It raises no SIGPIPE. */
ssize_t local_socket_send(int socket, const void *bytes, size_t length, int file);
/* As recv(), without waiting. A file that comes along replaces *file, which is -1 or open. */
ssize_t local_socket_receive(int socket, void *bytes, size_t length, int *file);
