/* local_socket.h: Unix stream sockets in a folder, whose path may be too long for an address.
 * Both return a descriptor that the caller closes, or -1 with errno set. */
#pragma once

/* Does not wait: a server whose backlog is full gives EAGAIN. The descriptor blocks. */
int local_socket_connect(const char *folder, const char *name);
/* Replaces a socket that is there. The descriptor does not block. */
int local_socket_listen(const char *folder, const char *name);
