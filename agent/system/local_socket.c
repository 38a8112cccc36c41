#include "agent/system/local_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "transform/base/common.h"

static bool attach(int socket_descriptor, const struct sockaddr_un *address, bool serve) {
    const struct sockaddr *general = (const struct sockaddr *)address;
    if (!serve)
        return connect(socket_descriptor, general, sizeof *address) == 0 &&
               fcntl(socket_descriptor, F_SETFL, 0) == 0;
    unlink(address->sun_path);
    return bind(socket_descriptor, general, sizeof *address) == 0 &&
           listen(socket_descriptor, SOMAXCONN) == 0;
}

static int open_socket(const char *folder, const char *name, bool serve) {
    int folder_descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_descriptor < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int room = (int)sizeof address.sun_path;
    if (snprintf(address.sun_path, room, "%s/%s", folder, name) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", folder_descriptor, name);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool attached = descriptor >= 0 && attach(descriptor, &address, serve);
    int failure = errno;
    if (!attached)
        close_descriptor(&descriptor);
    close(folder_descriptor);
    errno = failure;
    return descriptor;
}

int local_socket_connect(const char *folder, const char *name) {
    return open_socket(folder, name, false);
}

int local_socket_listen(const char *folder, const char *name) {
    return open_socket(folder, name, true);
}
