// A driver with a cage for each interface that has a file `NAME.module` in the folder CAGES. It answers ethtool's netlink and its ioctl.
//
// The file has the lower page, and upper page N at 128 * (N + 1). An SFP's second address starts at 256. An empty file is an
// empty cage. `NAME.fec` has the corrected and the uncorrectable blocks. Each read of a module adds `NAME START END` to `trace`.
// With the file `old-kernel`, netlink knows no modules, with `no-netlink` there is no generic netlink, and with `unprivileged`
// every read is refused. With `NAME.noisy`, the link is down because of physical errors.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <net/if.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static FILE *open_file(const char *name, const char *end, const char *mode) {
  char path[512];
  snprintf(path, sizeof path, "%s/%s%s", getenv("CAGES"), name, end);
  return fopen(path, mode);
}

static int is_there(const char *name, const char *end) {
  FILE *file = open_file(name, end, "r");
  return file && !fclose(file);
}

struct module {
  long size;
  unsigned char bytes[4096];
};

// Each gives 0 or an errno.
static int load(const char *name, struct module *module) {
  if (is_there("unprivileged", "")) return EPERM;
  FILE *file = open_file(name, ".module", "r");
  module->size = fread(module->bytes, 1, sizeof module->bytes, file);
  fclose(file);
  return module->size ? 0 : EIO;
}

static int read_module(const char *name, long start, long length, void *out) {
  struct module module;
  int error = load(name, &module);
  if (error || start + length > module.size) return error ?: EINVAL;
  FILE *trace = open_file("trace", "", "a");
  fprintf(trace, "%s %ld %ld\n", name, start, start + length);
  fclose(trace);
  memcpy(out, module.bytes + start, length);
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  struct ifreq *interface = va_arg(arguments, void *);
  va_end(arguments);
  if (request != SIOCETHTOOL || !is_there(interface->ifr_name, ".module")) return NEXT(ioctl)(fd, request, interface);

  struct ethtool_modinfo *info = (void *)interface->ifr_data;
  struct ethtool_eeprom *eeprom = (void *)interface->ifr_data;
  struct module module;
  if (info->cmd == ETHTOOL_GMODULEEEPROM) {
    errno = read_module(interface->ifr_name, eeprom->offset, eeprom->len, eeprom->data);
  } else if (!(errno = info->cmd == ETHTOOL_GMODULEINFO ? load(interface->ifr_name, &module) : EOPNOTSUPP)) {
    info->type = module.bytes[0] == 3 ? ETH_MODULE_SFF_8472 : ETH_MODULE_SFF_8636;
    info->eeprom_len = module.size < ETH_MODULE_SFF_8636_MAX_LEN ? module.size : ETH_MODULE_SFF_8636_MAX_LEN;
  }
  return errno ? -1 : 0;
}

int socket(int domain, int type, int protocol) {
  if (domain != AF_NETLINK || protocol != NETLINK_GENERIC || !is_there("no-netlink", "")) return NEXT(socket)(domain, type, protocol);
  errno = EPROTONOSUPPORT;
  return -1;
}

// The payload of the attribute of that type, or zeros.
static const void *payload(const void *start, const void *end, int type) {
  static const uint64_t none[2];
  for (const struct nlattr *it = start; (void *)(it + 1) <= end && it->nla_len; it = (void *)it + NLA_ALIGN(it->nla_len))
    if ((it->nla_type & NLA_TYPE_MASK) == type) return it + 1;
  return none;
}

// Appends an attribute, and gives the room for its payload.
static void *append(struct nlmsghdr *message, int type, int size) {
  struct nlattr *added = (void *)message + message->nlmsg_len;
  added->nla_type = type, added->nla_len = NLA_HDRLEN + size;
  message->nlmsg_len += NLA_ALIGN(added->nla_len);
  return added + 1;
}

static int answer(const char *name, int command, const void *start, const void *end, struct nlmsghdr *reply) {
  struct genlmsghdr *head = NLMSG_DATA(reply);
  if (command == ETHTOOL_MSG_MODULE_EEPROM_GET && !is_there("old-kernel", "")) {
    uint32_t offset = *(uint32_t *)payload(start, end, ETHTOOL_A_MODULE_EEPROM_OFFSET);
    uint32_t length = *(uint32_t *)payload(start, end, ETHTOOL_A_MODULE_EEPROM_LENGTH);
    uint8_t page = *(uint8_t *)payload(start, end, ETHTOOL_A_MODULE_EEPROM_PAGE);
    uint8_t address = *(uint8_t *)payload(start, end, ETHTOOL_A_MODULE_EEPROM_I2C_ADDRESS);
    // The kernel's own rules.
    if (!length || offset % 128 + length > 128 || (page && offset < 128)) return EINVAL;
    if (page == 16 && is_there("no-page-16", "")) return EOPNOTSUPP;
    head->cmd = ETHTOOL_MSG_MODULE_EEPROM_GET_REPLY;
    return read_module(name, (address == 0x51 ? 256 : 128 * page) + offset, length, append(reply, ETHTOOL_A_MODULE_EEPROM_DATA, length));
  }
  if (command == ETHTOOL_MSG_LINKSTATE_GET && is_there(name, ".noisy")) {
    head->cmd = ETHTOOL_MSG_LINKSTATE_GET_REPLY;
    *(uint8_t *)append(reply, ETHTOOL_A_LINKSTATE_EXT_STATE, 1) = ETHTOOL_LINK_EXT_STATE_BAD_SIGNAL_INTEGRITY;
    *(uint8_t *)append(reply, ETHTOOL_A_LINKSTATE_EXT_SUBSTATE, 1) = ETHTOOL_LINK_EXT_SUBSTATE_BSI_LARGE_NUMBER_OF_PHYSICAL_ERRORS;
    return 0;
  }
  FILE *counts = command == ETHTOOL_MSG_FEC_GET ? open_file(name, ".fec", "r") : NULL;
  if (!counts) return EOPNOTSUPP;
  head->cmd = ETHTOOL_MSG_FEC_GET_REPLY;
  struct nlattr *all = (struct nlattr *)append(reply, ETHTOOL_A_FEC_STATS | NLA_F_NESTED, 0) - 1;
  for (int type = ETHTOOL_A_FEC_STAT_CORRECTED; type <= ETHTOOL_A_FEC_STAT_CORR_BITS; type++) {
    // The total comes before each lane's count. A counter that the driver lacks is an empty attribute.
    uint64_t total = 0, size = fscanf(counts, "%lu", &total) == 1 ? 3 * sizeof total : 0;
    memcpy(append(reply, type, size), (uint64_t[]){total, total / 2, total - total / 2}, size);
  }
  all->nla_len = (void *)reply + reply->nlmsg_len - (void *)all;
  return fclose(counts);
}

// The socket sends the reply to itself.
ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size) {
  const struct nlmsghdr *request = data;
  struct sockaddr_nl self = {0};
  getsockname(fd, (struct sockaddr *)&self, &(socklen_t){sizeof self});
  const void *start = NLMSG_DATA(request) + GENL_HDRLEN, *end = data + size;
  const char *name = "";
  if (self.nl_family == AF_NETLINK && request->nlmsg_type > GENL_ID_CTRL)
    name = payload(payload(start, end, ETHTOOL_A_FEC_HEADER), end, ETHTOOL_A_HEADER_DEV_NAME);
  if (!is_there(name, ".module")) return NEXT(sendto)(fd, data, size, flags, to, to_size);

  struct nlmsghdr reply[32] = {{NLMSG_LENGTH(GENL_HDRLEN), request->nlmsg_type, 0, request->nlmsg_seq, self.nl_pid}};
  struct nlmsghdr status[4] = {{NLMSG_LENGTH(sizeof(struct nlmsgerr)), NLMSG_ERROR, NLM_F_CAPPED, request->nlmsg_seq, self.nl_pid}};
  int error = answer(name, ((struct genlmsghdr *)NLMSG_DATA(request))->cmd, start, end, reply);
  *(struct nlmsgerr *)NLMSG_DATA(status) = (struct nlmsgerr){-error, *request};
  if (!error) NEXT(sendto)(fd, reply, reply->nlmsg_len, 0, (struct sockaddr *)&self, sizeof self);
  if (error || request->nlmsg_flags & NLM_F_ACK) NEXT(sendto)(fd, status, status->nlmsg_len, 0, (struct sockaddr *)&self, sizeof self);
  return size;
}
