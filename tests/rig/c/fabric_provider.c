/* A libfabric provider named "probe", which checks hints and fills in its answer as real ones do.
 *
 * FAULT makes it misbehave: exit, hang, crash, or nulls. NODE_FILE gets the node that it is asked about. */
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_prov.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_MESSAGE = 4096, MAX_BUFFERED = 1000, MAX_CONTEXTS = 4 };
static const uint64_t CAPABILITIES = FI_MSG | FI_TAGGED | FI_SEND | FI_RECV, OPERATION_FLAGS = FI_COMPLETION;

static int is(const char *fault) {
  return getenv("FAULT") && !strcmp(getenv("FAULT"), fault);
}

/* One record serves every entry, so copying and closing it do nothing. */
static int close_nic(struct fid *nic) {
  return 0;
}

static int copy_nic(struct fid *nic, int command, void *copy) {
  if (command != FI_DUP)
    return -FI_ENOSYS;
  *(struct fid **)copy = nic;
  return 0;
}

static struct fid_nic nic = {
    .fid = {.fclass = FI_CLASS_NIC, .ops = &(struct fi_ops){sizeof(struct fi_ops), .close = close_nic, .control = copy_nic}},
    .device_attr = &(struct fi_device_attr){.name = "probe0", .vendor_id = "0x1dd8", .firmware = "1.2"},
    .bus_attr = &(struct fi_bus_attr){FI_BUS_PCI, {.pci = {.domain_id = 0x102, .bus_id = 0x83, .device_id = 4, .function_id = 5}}},
    .link_attr = &(struct fi_link_attr){.mtu = 9000, .speed = 400000000000, .state = FI_LINK_UP},
};

static int refuses(const struct fi_info *hints) {
  /* Utility providers ask with hints of their own, and would add entries on top. */
  return hints->ep_attr->type == FI_EP_MSG || hints->ep_attr->type == FI_EP_DGRAM ||
         hints->caps & ~CAPABILITIES || (hints->tx_attr->caps | hints->rx_attr->caps) & ~hints->caps ||
         !(hints->mode & FI_CONTEXT) || hints->addr_format > FI_FORMAT_UNSPEC ||
         hints->domain_attr->threading == FI_THREAD_SAFE || hints->tx_attr->inject_size > 64;
}

static size_t up_to(size_t asked, size_t most) {
  return asked && asked < most ? asked : most;
}

static int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
                    const struct fi_info *hints, struct fi_info **answer) {
  if (is("exit")) {
    fputs("this provider will not run here\n", stderr);
    exit(1);
  }
  while (is("hang"))
    pause();
  if (is("crash"))
    *(volatile int *)8 = 0;
  FILE *file = node && getenv("NODE_FILE") ? fopen(getenv("NODE_FILE"), "w") : NULL;
  if (file) {
    fputs(node, file);
    fclose(file);
  }
  if (hints && refuses(hints))
    return -FI_ENODATA;

  struct fi_info *entry = *answer = fi_allocinfo();
  const struct fi_info *asked = hints ? hints : entry;
  entry->caps = CAPABILITIES;
  entry->mode = FI_CONTEXT;
  entry->addr_format = FI_ADDR_STR;
  entry->tx_attr->caps = asked->tx_attr->caps;
  entry->rx_attr->caps = asked->rx_attr->caps;
  entry->tx_attr->inject_size = 64;
  entry->tx_attr->op_flags = asked->tx_attr->op_flags & OPERATION_FLAGS;
  entry->rx_attr->op_flags = asked->rx_attr->op_flags & OPERATION_FLAGS;
  entry->rx_attr->total_buffered_recv = up_to(asked->rx_attr->total_buffered_recv, MAX_BUFFERED);
  entry->ep_attr->type = FI_EP_RDM;
  entry->ep_attr->max_msg_size = up_to(asked->ep_attr->max_msg_size, MAX_MESSAGE);
  entry->ep_attr->tx_ctx_cnt = up_to(asked->ep_attr->tx_ctx_cnt, MAX_CONTEXTS);
  entry->ep_attr->rx_ctx_cnt = up_to(asked->ep_attr->rx_ctx_cnt, MAX_CONTEXTS);
  entry->domain_attr->threading = FI_THREAD_DOMAIN;
  entry->fabric_attr->name = strdup("probe-fabric");
  if (is("nulls")) {
    entry->src_addrlen = entry->dest_addrlen = 24;
    free(entry->tx_attr);
    entry->tx_attr = NULL;
  } else {
    entry->domain_attr->name = strdup("probe-domain");
    entry->nic = &nic;
  }
  return 0;
}

static int open_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context) {
  return -FI_ENOSYS;
}

struct fi_provider *fi_prov_ini(void) {
  /* A library hides a provider that is older than the version asked for. */
  static struct fi_provider provider = {
      .name = "probe", .version = FI_VERSION(0, 1), .fi_version = FI_VERSION(9, 9), .getinfo = get_info, .fabric = open_fabric};
  return &provider;
}
