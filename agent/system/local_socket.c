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

/* Room for one descriptor. The kernel closes any that do not fit. */
typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Attachment;

ssize_t local_socket_send(int socket, const void *bytes, size_t length, int file) {
    Attachment attachment = {.header = {.cmsg_len = CMSG_LEN(sizeof file),
                                        .cmsg_level = SOL_SOCKET,
                                        .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&attachment.header), &file, sizeof file);
    const struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)bytes, length},
        .msg_iovlen = 1,
        .msg_control = file < 0 ? nullptr : &attachment,
        .msg_controllen = file < 0 ? 0 : CMSG_LEN(sizeof file),
    };
    return sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t local_socket_receive(int socket, void *bytes, size_t length, int *file) {
    Attachment attachment = {};
    struct msghdr message = {
        .msg_iov = &(struct iovec){bytes, length},
        .msg_iovlen = 1,
        .msg_control = &attachment,
        .msg_controllen = CMSG_LEN(sizeof *file),
    };
    ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count >= 0 && attachment.header.cmsg_type == SCM_RIGHTS &&
        attachment.header.cmsg_len == CMSG_LEN(sizeof *file)) {
        close_descriptor(file);
        memcpy(file, CMSG_DATA(&attachment.header), sizeof *file);
    }
    return count;
}
