/* The benchmark's peer for nic-report: the AMD SMI calls that it makes, each once, and nothing else. */
#include <amd_smi/amdsmi.h>
#include <stdio.h>

#define MOST 256

static int read_nic(amdsmi_processor_handle nic) {
  static amdsmi_nic_asic_info_t asic;
  static amdsmi_nic_bus_info_t bus;
  static amdsmi_nic_driver_info_t driver;
  static amdsmi_nic_numa_info_t numa;
  static amdsmi_nic_port_info_t ports;
  static amdsmi_nic_rdma_devices_info_t rdma;
  int failed = amdsmi_get_nic_asic_info(nic, &asic);
  failed |= amdsmi_get_nic_bus_info(nic, &bus);
  failed |= amdsmi_get_nic_driver_info(nic, &driver);
  failed |= amdsmi_get_nic_numa_info(nic, &numa);
  failed |= amdsmi_get_nic_port_info(nic, &ports);
  failed |= amdsmi_get_nic_rdma_dev_info(nic, &rdma);
  printf("%s %s\n", asic.serial_number, ports.ports[0].netdev);
  return failed;
}

int main(void) {
  amdsmi_version_t version;
  amdsmi_socket_handle sockets[MOST];
  uint32_t socket_count = 0, nics_read = 0;
  if (amdsmi_get_lib_version(&version) || amdsmi_init(AMDSMI_INIT_AMD_NICS) ||
      amdsmi_get_socket_handles(&socket_count, NULL) || socket_count > MOST ||
      amdsmi_get_socket_handles(&socket_count, sockets))
    return 1;
  for (uint32_t socket = 0; socket < socket_count; socket++) {
    char name[AMDSMI_MAX_STRING_LENGTH];
    amdsmi_processor_handle nics[MOST];
    uint32_t count = MOST;
    if (amdsmi_get_socket_info(sockets[socket], sizeof name, name) ||
        amdsmi_get_processor_handles_by_type(sockets[socket], AMDSMI_PROCESSOR_TYPE_AMD_NIC, nics, &count))
      return 1;
    for (uint32_t nic = 0; nic < count; nic++, nics_read++)
      if (read_nic(nics[nic]))
        return 1;
  }
  return nics_read == 0;
}
