// A stand-in for libnvidia-ml.so.1, compiled against NVIDIA's header. It proves names and layouts, not how the real library behaves.
//
// It answers from the file that NVML_NODE names, which has a line `DEVICE.KEY VALUE` for each value. A key that is not
// there is not supported. The value `!N` gives status N, and `hang` never returns.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_GPUS = 32, MOST_INSTANCES = 7 };

// Its name in the file: `3` for a GPU, and `3.mig1` for an instance.
struct nvmlDevice_st {
  char name[16];
};
static struct nvmlDevice_st gpus[MOST_GPUS], instances[MOST_GPUS][MOST_INSTANCES], system_ = {"system"};

__attribute__((constructor)) static void load(void) {
  FILE *file = fopen(getenv("NVML_NODE"), "r");
  hcreate(1 << 14);
  for (char *key, *value; fscanf(file, "%ms %m[^\n]", &key, &value) == 2;) hsearch((ENTRY){key, value}, ENTER);
  fclose(file);
}

static nvmlReturn_t look_up(nvmlDevice_t device, const char **value, const char *format, ...) {
  char key[128];
  va_list arguments;
  va_start(arguments, format);
  int used = sprintf(key, "%s.", device->name);
  vsnprintf(key + used, sizeof key - used, format, arguments);
  va_end(arguments);

  ENTRY *found = hsearch((ENTRY){key}, FIND);
  if (!found) return NVML_ERROR_NOT_SUPPORTED;
  *value = found->data;
  while (!strcmp(*value, "hang")) pause();
  return **value == '!' ? atoi(*value + 1) : NVML_SUCCESS;
}

// Finds `value`, or returns the status.
#define FIND_ON(device, ...) \
  const char *value; \
  nvmlReturn_t status = look_up(device, &value, __VA_ARGS__); \
  if (status) return status;
#define NUMBER(...) { FIND_ON(device, __VA_ARGS__) *out = strtoll(value, NULL, 0); return NVML_SUCCESS; }
#define TEXT_ON(device, key) { FIND_ON(device, key) return snprintf(out, size, "%s", value) < (int)size ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE; }
#define TEXT(key) TEXT_ON(device, key)
#define SCAN(key, ...) { FIND_ON(device, key) sscanf(value, __VA_ARGS__); return NVML_SUCCESS; }
#define VERSION(wanted) if (out->version != (wanted)) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;

static void take_time(nvmlDevice_t device, const char *key) {
  const char *milliseconds;
  if (!look_up(device, &milliseconds, key)) usleep(1000 * atoi(milliseconds));
}

nvmlReturn_t nvmlInit_v2(void) {
  take_time(&system_, "start_time");
  FIND_ON(&system_, "init")
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }
nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }
const char *nvmlErrorString(nvmlReturn_t status) { return "an error of the stand-in"; }
nvmlReturn_t nvmlSystemGetNVMLVersion(char *out, unsigned size) TEXT_ON(&system_, "library")
nvmlReturn_t nvmlSystemGetDriverVersion(char *out, unsigned size) TEXT_ON(&system_, "driver")
nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *out) { nvmlDevice_t device = &system_; NUMBER("cuda") }

// As under a job's device rules, a GPU whose file is not there vanishes, and the later ones move up.
static int visible(unsigned wanted, nvmlDevice_t *out) {
  int count = 0;
  for (int number = 0; number < MOST_GPUS; number++) {
    struct nvmlDevice_st gpu;
    const char *minor;
    char file[32];
    sprintf(gpu.name, "%d", number);
    if (look_up(&gpu, &minor, "file")) break;
    sprintf(file, "/dev/nvidia%s", minor);
    FILE *opened = fopen(file, "r");
    if (!opened) continue;
    fclose(opened);
    if (count++ != wanted) continue;
    gpus[number] = gpu, *out = &gpus[number];
    break;
  }
  return count;
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *out) { return *out = visible(-1, NULL), NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *out) {
  if (visible(index, out) <= index) return NVML_ERROR_INVALID_ARGUMENT;
  take_time(*out, "start_time");
  FIND_ON(*out, "handle")
  return NVML_SUCCESS;
}

static nvmlReturn_t fill_pci(const char *value, nvmlPciInfo_t *out) {
  *out = (nvmlPciInfo_t){0};
  sscanf(value, "%x:%x:%x.0 %x", &out->domain, &out->bus, &out->device, &out->pciDeviceId);
  snprintf(out->busId, sizeof out->busId, NVML_DEVICE_PCI_BUS_ID_FMT, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(out));
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *out) { FIND_ON(device, "pci") return fill_pci(value, out); }
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *out, unsigned size) TEXT("name")
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *out, unsigned size) TEXT("uuid")
nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char *out, unsigned size) TEXT("serial")
nvmlReturn_t nvmlDeviceGetBoardPartNumber(nvmlDevice_t device, char *out, unsigned size) TEXT("part")
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char *out, unsigned size) TEXT("vbios")
nvmlReturn_t nvmlDeviceGetInforomImageVersion(nvmlDevice_t device, char *out, unsigned size) TEXT("inforom")
nvmlReturn_t nvmlDeviceGetGspFirmwareVersion(nvmlDevice_t device, char *out) { unsigned size = NVML_GSP_FIRMWARE_VERSION_BUF_SIZE; TEXT("gsp") }
nvmlReturn_t nvmlDeviceValidateInforom(nvmlDevice_t device) { FIND_ON(device, "inforom_check") return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *out) NUMBER("file")
nvmlReturn_t nvmlDeviceGetModuleId(nvmlDevice_t device, unsigned *out) NUMBER("module")
nvmlReturn_t nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t *out) NUMBER("architecture")
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) SCAN("capability", "%d.%d", major, minor)
nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device, nvmlGpuVirtualizationMode_t *out) NUMBER("virtualization")
nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t *out) NUMBER("persistence")
nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t *out) NUMBER("compute_mode")

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *out) {
  VERSION(nvmlMemory_v2)
  FIND_ON(device, "memory")
  sscanf(value, "%llu %llu %llu", &out->total, &out->reserved, &out->used);
  out->total <<= 20, out->reserved <<= 20, out->used <<= 20, out->free = out->total - out->reserved - out->used;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *now, nvmlEnableState_t *pending) SCAN("ecc_mode", "%u %u", now, pending)
nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t type, nvmlEccCounterType_t span, nvmlMemoryLocation_t place, unsigned long long *out)
  NUMBER("%s.%s_%s", span == NVML_VOLATILE_ECC ? "volatile" : "aggregate",
         place == NVML_MEMORY_LOCATION_DRAM ? "dram" : place == NVML_MEMORY_LOCATION_SRAM ? "sram" : "other",
         type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? "correctable" : "uncorrectable")
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type, nvmlEccCounterType_t span, unsigned long long *out) {
  unsigned long long in_sram = 0;
  nvmlReturn_t status = nvmlDeviceGetMemoryErrorCounter(device, type, span, NVML_MEMORY_LOCATION_DRAM, out);
  nvmlDeviceGetMemoryErrorCounter(device, type, span, NVML_MEMORY_LOCATION_SRAM, &in_sram);
  return *out += in_sram, status;
}
nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t *out) {
  VERSION(nvmlEccSramErrorStatus_v1) SCAN("sram_threshold", "%u", &out->bThresholdExceeded)
}
nvmlReturn_t nvmlDeviceGetRepairStatus(nvmlDevice_t device, nvmlRepairStatus_t *out) {
  VERSION(nvmlRepairStatus_v1) SCAN("repairs", "%u %u", &out->bChannelRepairPending, &out->bTpcRepairPending)
}
nvmlReturn_t nvmlDeviceGetUnrepairableMemoryFlag_v1(nvmlDevice_t device, nvmlUnrepairableMemoryStatus_v1_t *out)
  SCAN("unrepairable", "%u", &out->bUnrepairableMemory)
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed)
  SCAN("remapped", "%u %u %u %u", corrected, uncorrected, pending, failed)
nvmlReturn_t nvmlDeviceGetRetiredPages_v2(nvmlDevice_t device, nvmlPageRetirementCause_t cause, unsigned *count, unsigned long long *addresses, unsigned long long *times) {
  FIND_ON(device, cause == NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR ? "retired_double" : "retired_single")
  unsigned room = *count;
  if ((*count = atoi(value)) > room) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (unsigned page = 0; page < *count; page++) addresses[page] = times[page] = page;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t *out) NUMBER("retirement_pending")

static const char *LIMITS[NVML_TEMPERATURE_THRESHOLD_COUNT] = {
    [NVML_TEMPERATURE_THRESHOLD_SHUTDOWN] = "shutdown", [NVML_TEMPERATURE_THRESHOLD_SLOWDOWN] = "slowdown",
    [NVML_TEMPERATURE_THRESHOLD_MEM_MAX] = "memory", [NVML_TEMPERATURE_THRESHOLD_GPU_MAX] = "gpu"};
static const char *CLOCKS[NVML_CLOCK_COUNT] = {[NVML_CLOCK_GRAPHICS] = "graphics", [NVML_CLOCK_SM] = "sm", [NVML_CLOCK_MEM] = "memory"};
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned *out) NUMBER("temperature")
nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device, nvmlTemperatureThresholds_t limit, unsigned *out) NUMBER("limit.%s", LIMITS[limit])
nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t device, nvmlMarginTemperature_t *out) {
  VERSION(nvmlMarginTemperature_v1) SCAN("margin", "%d", &out->marginTemperature)
}
nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *out) SCAN("utilization", "%u %u", &out->gpu, &out->memory)
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *out) NUMBER("power")
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *out) NUMBER("power_limit")
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned *out) NUMBER("default_power_limit")
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t clock, unsigned *out) NUMBER("clock.%s", CLOCKS[clock])
nvmlReturn_t nvmlDeviceGetApplicationsClock(nvmlDevice_t device, nvmlClockType_t clock, unsigned *out) NUMBER("application_clock.%s", CLOCKS[clock])
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *list) {
    FIND_ON(device, "processes")
    unsigned room = *count;
    if ((*count = atoi(value)) > room) return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned place = 0; place < *count; place++) list[place] = (nvmlProcessInfo_t){.pid = 100 + place};
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t clock, unsigned *out) NUMBER("max_clock.%s", CLOCKS[clock])
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long *out) NUMBER("event_reasons")
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long *out) NUMBER("throttle_reasons")
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned *out) NUMBER("width")
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned *out) NUMBER("max_width")
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned *out) NUMBER("generation")
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t device, unsigned *out) NUMBER("max_generation")
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t device, unsigned *out) NUMBER("replays")

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t *out) NUMBER("link_is_active.%u", link)
nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned link, nvmlIntNvLinkDeviceType_t *out) NUMBER("peer_type.%u", link)
nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link, nvmlPciInfo_t *out) {
  FIND_ON(device, "peer.%u", link)
  return fill_pci(value, out);
}

// `STATE STATUS CLIQUE CLUSTER HEALTH`, with the cluster in 32 digits.
#define FILL_FABRIC(key) \
  FIND_ON(device, key) \
  int used = 0; \
  sscanf(value, "%hhu %u %u %n", &out->state, &out->status, &out->cliqueId, &used); \
  for (int byte = 0; byte < NVML_GPU_FABRIC_UUID_LEN; byte++, used += 2) sscanf(value + used, "%2hhx", &out->clusterUuid[byte]);
nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t *out) {
  FILL_FABRIC("old_fabric")
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t *out) {
  // The third version only appends.
  if (out->version != nvmlGpuFabricInfo_v3) VERSION(nvmlGpuFabricInfo_v2)
  FILL_FABRIC("fabric")
  return out->healthMask = strtoul(value + used, NULL, 0), NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetC2cModeInfoV(nvmlDevice_t device, nvmlC2cModeInfo_v1_t *out) SCAN("c2c", "%u", &out->isC2cEnabled)

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *now, unsigned *pending) SCAN("mig_mode", "%u %u", now, pending)
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *out) { return *out = MOST_INSTANCES, NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t *out) {
  const char *id;
  *out = &instances[device - gpus][index];
  snprintf((*out)->name, sizeof(*out)->name, "%.2s.mig%u", device->name, index % MOST_INSTANCES);
  return look_up(*out, &id, "gpu_instance") ? NVML_ERROR_NOT_FOUND : NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned *out) NUMBER("gpu_instance")
nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned *out) NUMBER("compute_instance")
nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t device, nvmlDeviceAttributes_t *out) SCAN("sizes", "%u %llu", &out->multiprocessorCount, &out->memorySizeMB)

// A field's key is its name in the header and its scope, as in `NVLINK_GET_STATE.5`.
#define FIELD(name, type) [NVML_FI_DEV_##name] = {#name, NVML_VALUE_TYPE_##type}
static const struct { const char *name; nvmlValueType_t type; } FIELDS[NVML_FI_MAX] = {
    FIELD(MEMORY_TEMP, UNSIGNED_INT),
    FIELD(PERF_POLICY_THERMAL, UNSIGNED_LONG_LONG),
    FIELD(CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, UNSIGNED_LONG_LONG),
    FIELD(CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, UNSIGNED_LONG_LONG),
    FIELD(CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, UNSIGNED_LONG_LONG),
    FIELD(NVLINK_COUNT_SYMBOL_BER, UNSIGNED_LONG_LONG),
    FIELD(TEMPERATURE_SHUTDOWN_TLIMIT, SIGNED_INT),
    FIELD(TEMPERATURE_SLOWDOWN_TLIMIT, SIGNED_INT),
    FIELD(TEMPERATURE_GPU_MAX_TLIMIT, SIGNED_INT),
    FIELD(GET_GPU_RECOVERY_ACTION, UNSIGNED_INT),
    FIELD(RESET_STATUS, UNSIGNED_INT),
    FIELD(DRAIN_AND_RESET_STATUS, UNSIGNED_INT),
    FIELD(NVLINK_LINK_COUNT, UNSIGNED_INT),
    FIELD(NVSWITCH_CONNECTED_LINK_COUNT, UNSIGNED_INT),
    FIELD(NVLINK_GET_STATE, UNSIGNED_INT),
    FIELD(NVLINK_GET_SPEED, UNSIGNED_INT),
    FIELD(NVLINK_ERROR_DL_REPLAY, UNSIGNED_LONG_LONG),
    FIELD(NVLINK_ERROR_DL_RECOVERY, UNSIGNED_LONG_LONG),
    FIELD(NVLINK_ERROR_DL_CRC, UNSIGNED_LONG_LONG),
    FIELD(NVLINK_COUNT_LINK_RECOVERY_EVENTS, UNSIGNED_LONG_LONG),
    FIELD(NVLINK_COUNT_RCV_ERRORS, UNSIGNED_LONG_LONG),
    FIELD(C2C_LINK_COUNT, UNSIGNED_INT),
    FIELD(C2C_LINK_GET_STATUS, UNSIGNED_INT),
    FIELD(C2C_LINK_GET_MAX_BW, UNSIGNED_INT),
};
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *out) {
  for (; count--; out++) {
    const char *value, *name = out->fieldId < NVML_FI_MAX ? FIELDS[out->fieldId].name : NULL;
    out->nvmlReturn = name ? look_up(device, &value, "%s.%u", name, out->scopeId) : NVML_ERROR_INVALID_ARGUMENT;
    if (out->nvmlReturn) continue;
    out->valueType = FIELDS[out->fieldId].type;
    // The rest of the union is not zero, so that a read of the wrong width shows.
    out->value.ullVal = out->valueType == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG ? strtoull(value, NULL, 0) : 0x5555555500000000 | (unsigned)atoi(value);
  }
  return NVML_SUCCESS;
}
