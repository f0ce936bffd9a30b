/* A preloaded stand-in for the driver of the simulated enp* interfaces. It answers the ethtool
 * ioctl and devlink's info request, and is written against the kernel's headers, not our bindings.
 *
 * NIC_DRIVER_LOG names a file that gets a line for each ethtool request.
 * NIC_DRIVER_HANG names an interface whose ethtool requests never return. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/devlink.h>
#include <linux/ethtool.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { LINK_MODE_WORDS = 3, DEVLINK_FAMILY = 999 };
static const char *const COUNTERS[] = {"rx_frames", "  queue_drops", "  queue_drops"};
enum { COUNTER_COUNT = sizeof COUNTERS / sizeof *COUNTERS };

static int answer_ethtool(int bus, void *data) {
  switch (*(__u32 *)data) {
  case ETHTOOL_GDRVINFO: {
    struct ethtool_drvinfo *info = data;
    *info = (struct ethtool_drvinfo){.cmd = ETHTOOL_GDRVINFO, .driver = "ionic", .version = "25.1.0",
                                     .fw_version = "1.2.3-net", .n_stats = COUNTER_COUNT};
    sprintf(info->bus_info, "0000:%02x:00.0", bus);
    return 0;
  }
  case ETHTOOL_GPERMADDR: {
    struct ethtool_perm_addr *address = data;
    const __u8 bytes[] = {0x06, 0, 0, 0, 0, bus};
    if (address->size < sizeof bytes)
      return EOVERFLOW;
    address->size = sizeof bytes;
    memcpy(address->data, bytes, sizeof bytes);
    return 0;
  }
  case ETHTOOL_GFECPARAM:
    *(struct ethtool_fecparam *)data =
        (struct ethtool_fecparam){ETHTOOL_GFECPARAM, .active_fec = ETHTOOL_FEC_RS, .fec = ETHTOOL_FEC_AUTO};
    return 0;
  case ETHTOOL_GPAUSEPARAM:
    *(struct ethtool_pauseparam *)data = (struct ethtool_pauseparam){ETHTOOL_GPAUSEPARAM, .rx_pause = 1};
    return 0;
  case ETHTOOL_GLINKSETTINGS: {
    struct ethtool_link_settings *link = data;
    int knows_size = link->link_mode_masks_nwords == LINK_MODE_WORDS;
    *link = (struct ethtool_link_settings){ETHTOOL_GLINKSETTINGS, .link_mode_masks_nwords = -LINK_MODE_WORDS};
    if (knows_size)
      *link = (struct ethtool_link_settings){ETHTOOL_GLINKSETTINGS, .speed = 400000, .duplex = DUPLEX_FULL,
                                             .autoneg = AUTONEG_ENABLE, .link_mode_masks_nwords = LINK_MODE_WORDS};
    return 0;
  }
  case ETHTOOL_GSTRINGS: {
    struct ethtool_gstrings *names = data;
    names->len = COUNTER_COUNT;
    for (int i = 0; i < COUNTER_COUNT; i++)
      strncpy((char *)names->data + i * ETH_GSTRING_LEN, COUNTERS[i], ETH_GSTRING_LEN);
    return 0;
  }
  case ETHTOOL_GSTATS: {
    struct ethtool_stats *values = data;
    values->n_stats = COUNTER_COUNT;
    for (int i = 0; i < COUNTER_COUNT; i++)
      values->data[i] = 100 + i;
    return 0;
  }
  }
  return EOPNOTSUPP;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  struct ifreq *interface = va_arg(arguments, struct ifreq *);
  va_end(arguments);
  int bus;
  if (request != SIOCETHTOOL || sscanf(interface->ifr_name, "enp%d", &bus) != 1)
    return REAL(ioctl)(fd, request, interface);

  const char *log_name = getenv("NIC_DRIVER_LOG"), *hung = getenv("NIC_DRIVER_HANG");
  FILE *log = log_name ? fopen(log_name, "a") : NULL;
  if (log) {
    fprintf(log, "%s %#x\n", interface->ifr_name, *(__u32 *)interface->ifr_data);
    fclose(log);
  }
  while (hung && !strcmp(hung, interface->ifr_name))
    pause();
  errno = answer_ethtool(bus, interface->ifr_data);
  return errno ? -1 : 0;
}

static struct nlattr *put(struct nlmsghdr *message, int type, const void *value, size_t size) {
  struct nlattr *attribute = (void *)((char *)message + message->nlmsg_len);
  *attribute = (struct nlattr){NLA_HDRLEN + size, type};
  memcpy(attribute + 1, value, size);
  message->nlmsg_len += NLA_ALIGN(attribute->nla_len);
  return attribute;
}

static void put_text(struct nlmsghdr *message, int type, const char *text) {
  put(message, type, text, strlen(text) + 1);
}

static void put_version(struct nlmsghdr *message, int group, const char *name, const char *value) {
  struct nlattr *nest = put(message, group, "", 0);
  put_text(message, DEVLINK_ATTR_INFO_VERSION_NAME, name);
  put_text(message, DEVLINK_ATTR_INFO_VERSION_VALUE, value);
  nest->nla_len = (char *)message + message->nlmsg_len - (char *)nest;
}

static const char *find_text(const struct nlmsghdr *message, int type) {
  for (size_t at = NLMSG_HDRLEN + GENL_HDRLEN; at < message->nlmsg_len;) {
    const struct nlattr *attribute = (const void *)((const char *)message + at);
    if (attribute->nla_type == type)
      return (const char *)(attribute + 1);
    at += NLA_ALIGN(attribute->nla_len);
  }
  return "";
}

/* Replies by having the socket send to itself, which needs CAP_NET_ADMIN. Returns 0 for a request that is not devlink's. */
static int answer_devlink(int fd, const struct nlmsghdr *request) {
  int protocol = -1;
  struct sockaddr_nl self = {0};
  getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
  getsockname(fd, (struct sockaddr *)&self, &(socklen_t){sizeof self});
  if (self.nl_family != AF_NETLINK || protocol != NETLINK_GENERIC)
    return 0;

  const struct genlmsghdr *command = NLMSG_DATA(request);
  struct {
    struct nlmsghdr header;
    struct genlmsghdr command;
    char attributes[1024];
  } reply = {{NLMSG_HDRLEN + GENL_HDRLEN, request->nlmsg_type, 0, request->nlmsg_seq, self.nl_pid}, *command};
  struct {
    struct nlmsghdr header;
    struct nlmsgerr body;
    char rest_of_request[1024];
  } status = {{NLMSG_LENGTH(sizeof status.body), NLMSG_ERROR, 0, request->nlmsg_seq, self.nl_pid}, {0, *request}};

  if (request->nlmsg_type == GENL_ID_CTRL && !strcmp(find_text(request, CTRL_ATTR_FAMILY_NAME), DEVLINK_GENL_NAME)) {
    put_text(&reply.header, CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME);
    put(&reply.header, CTRL_ATTR_FAMILY_ID, &(__u16){DEVLINK_FAMILY}, sizeof(__u16));
    put(&reply.header, CTRL_ATTR_MAXATTR, &(__u32){DEVLINK_ATTR_MAX}, sizeof(__u32));
  } else if (request->nlmsg_type != DEVLINK_FAMILY) {
    return 0;
  } else if (command->cmd == DEVLINK_CMD_INFO_GET && !strcmp(find_text(request, DEVLINK_ATTR_BUS_NAME), "pci") &&
             !strcmp(find_text(request, DEVLINK_ATTR_DEV_NAME), "0000:23:00.0")) {
    put_text(&reply.header, DEVLINK_ATTR_BUS_NAME, "pci");
    put_text(&reply.header, DEVLINK_ATTR_DEV_NAME, "0000:23:00.0");
    put_text(&reply.header, DEVLINK_ATTR_INFO_DRIVER_NAME, "ionic");
    put_version(&reply.header, DEVLINK_ATTR_INFO_VERSION_FIXED, "asic.id", "0x1");
    put_version(&reply.header, DEVLINK_ATTR_INFO_VERSION_RUNNING, "fw", "1.2.3-running");
    put_version(&reply.header, DEVLINK_ATTR_INFO_VERSION_RUNNING, "fw.heartbeat", "0x2a");
    put_version(&reply.header, DEVLINK_ATTR_INFO_VERSION_STORED, "fw", "1.2.4-stored");
  } else {
    status.body.error = -ENODEV;
    memcpy(status.rest_of_request, command, request->nlmsg_len - NLMSG_HDRLEN);
    status.header.nlmsg_len += request->nlmsg_len - NLMSG_HDRLEN;
  }
  ssize_t sent = 0;
  if (!status.body.error)
    sent = REAL(sendto)(fd, &reply, reply.header.nlmsg_len, 0, (struct sockaddr *)&self, sizeof self);
  if (status.body.error || request->nlmsg_flags & NLM_F_ACK)
    sent = REAL(sendto)(fd, &status, status.header.nlmsg_len, 0, (struct sockaddr *)&self, sizeof self);
  return sent < 0 ? -1 : (int)request->nlmsg_len;
}

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size) {
  return answer_devlink(fd, data) ?: REAL(sendto)(fd, data, size, flags, to, to_size);
}

ssize_t send(int fd, const void *data, size_t size, int flags) {
  return sendto(fd, data, size, flags, (struct sockaddr *)NULL, 0);
}
