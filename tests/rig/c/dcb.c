// Stands in for a driver with DCB. The interface that DCB_ODD names has PFC off and trusts PCP, and any other has
// PFC on priority 3 and trusts DSCP.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

static __thread struct { struct nlmsghdr head; struct dcbmsg dcb; char rest[1024]; } reply;
static __thread int waiting = -1;

static struct rtattr *append(int type, const void *value, size_t size) {
    struct rtattr *it = (void *)((char *)&reply + reply.head.nlmsg_len);
    *it = (struct rtattr){RTA_LENGTH(size), type};
    memcpy(RTA_DATA(it), value, size);
    reply.head.nlmsg_len += RTA_SPACE(size);
    return it;
}

ssize_t sendto(int file, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size) {
    int protocol = -1, family = -1;
    getsockopt(file, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    getsockopt(file, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    const struct nlmsghdr *request = data;
    if (family != AF_NETLINK || protocol != NETLINK_ROUTE || request->nlmsg_type != RTM_GETDCB)
        return REAL(sendto)(file, data, size, flags, to, to_size);
    const size_t start = NLMSG_SPACE(sizeof(struct dcbmsg));
    int is_usual = strcmp(RTA_DATA((const char *)data + start), getenv("DCB_ODD") ?: "") != 0;
    memcpy(&reply, data, start);
    reply.head.nlmsg_len = start;
    struct rtattr *ieee = append(DCB_ATTR_IEEE, "", 0);
    append(DCB_ATTR_IEEE_PFC, &(struct ieee_pfc){.pfc_cap = 8, .pfc_en = is_usual << 3}, sizeof(struct ieee_pfc));
    struct rtattr *table = append(DCB_ATTR_IEEE_APP_TABLE, "", 0);
    if (is_usual) append(DCB_ATTR_IEEE_APP, &(struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, 3, 26}, sizeof(struct dcb_app));
    ieee->rta_len = (char *)&reply + reply.head.nlmsg_len - (char *)ieee;
    table->rta_len = (char *)&reply + reply.head.nlmsg_len - (char *)table;
    waiting = file;
    return size;
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) {
    if (file != waiting) return REAL(recvmsg)(file, message, flags);
    waiting = -1;
    memcpy(message->msg_iov->iov_base, &reply, reply.head.nlmsg_len);
    return reply.head.nlmsg_len;
}
