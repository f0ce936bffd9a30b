"""Prints what NVIDIA's bindings read, as JSON under the ids and keys of the `nvml` source.

With --report it reads only what gpu-report does.
"""

import ctypes
import json
import sys

import pynvml as n

FOR_REPORT = "--report" in sys.argv
objects = {}


def put(object_id, read, *keys):
    """Stores what `read` gives under one key or several, or None if NVML refuses."""
    try:
        values = read() if len(keys) > 1 else [read()]
    except n.NVMLError:
        values = [None] * len(keys)
    objects.setdefault(object_id, {}).update(zip(keys, values))


def field(gpu, name, scope=0):
    [entry] = n.nvmlDeviceGetFieldValues(
        gpu, [(getattr(n, "NVML_FI_DEV_" + name), scope)]
    )
    if entry.nvmlReturn:
        raise n.NVMLError(entry.nvmlReturn)
    members = {
        n.NVML_VALUE_TYPE_UNSIGNED_INT: "uiVal",
        n.NVML_VALUE_TYPE_SIGNED_INT: "siVal",
    }
    return getattr(entry.value, members.get(entry.valueType, "ullVal"))


def address(pci):
    return f"{pci.domain:04x}:{pci.bus:02x}:{pci.device:02x}.0"


def put_each(object_id, device, **getters):
    for key, getter in getters.items():
        name, *arguments = getter if isinstance(getter, tuple) else (getter,)
        put(
            object_id,
            lambda name=name, more=arguments: getattr(n, "nvmlDeviceGet" + name)(
                device, *more
            ),
            key,
        )


def put_fields(object_id, gpu, scope=0, **names):
    for key, name in names.items():
        put(object_id, lambda name=name: field(gpu, name, scope), key)


def read_identity(it, gpu):
    put_each(
        it,
        gpu,
        minor="MinorNumber",
        name="Name",
        uuid="UUID",
        serial_number="Serial",
        part_number="BoardPartNumber",
    )
    put_each(
        it,
        gpu,
        module_id="ModuleId",
        architecture="Architecture",
        vbios_version="VbiosVersion",
    )
    put_each(
        it,
        gpu,
        inforom_version="InforomImageVersion",
        virtualization="VirtualizationMode",
    )
    put_each(it, gpu, persistence_mode="PersistenceMode", compute_mode="ComputeMode")
    put(it, lambda: n.nvmlDeviceGetGspFirmwareVersion(gpu).decode(), "gsp_version")
    put(it, lambda: n.nvmlDeviceGetPciInfo(gpu).pciDeviceId >> 16, "device_id")
    put(
        it,
        lambda: "{}.{}".format(*n.nvmlDeviceGetCudaComputeCapability(gpu)),
        "compute_capability",
    )
    put(it, lambda: n.nvmlDeviceGetMigMode(gpu)[0], "mig_mode")


def read_instance(it, instance, index):
    put(it, lambda: index, "index")
    put_each(
        it,
        instance,
        uuid="UUID",
        gpu_instance="GpuInstanceId",
        compute_instance="ComputeInstanceId",
    )
    put(it, lambda: n.nvmlDeviceGetName(instance).split()[-1], "profile")
    sizes = n.nvmlDeviceGetAttributes(instance)
    put(
        it,
        lambda: (sizes.multiprocessorCount, sizes.memorySizeMB << 20),
        "multiprocessors",
        "memory",
    )


def read_memory(it, gpu):
    def sizes():
        memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
        return memory.total, memory.reserved, memory.used

    put(it, sizes, "total", "reserved", "used")
    put(it, lambda: n.nvmlDeviceGetEccMode(gpu), "ecc_mode", "pending_ecc_mode")
    types = {
        "correctable": n.NVML_MEMORY_ERROR_TYPE_CORRECTED,
        "uncorrectable": n.NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
    }
    for prefix, span in [
        ("", n.NVML_VOLATILE_ECC),
        ("lifetime_", n.NVML_AGGREGATE_ECC),
    ]:
        for suffix, error in types.items():
            counts = {
                f"{prefix}ecc_{suffix}": ("TotalEccErrors", error, span),
                f"{prefix}dram_{suffix}": (
                    "MemoryErrorCounter",
                    error,
                    span,
                    n.NVML_MEMORY_LOCATION_DRAM,
                ),
                f"{prefix}sram_{suffix}": (
                    "MemoryErrorCounter",
                    error,
                    span,
                    n.NVML_MEMORY_LOCATION_SRAM,
                ),
            }
            put_each(it, gpu, **counts)
    remapped = [
        "remapped_correctable",
        "remapped_uncorrectable",
        "remap_is_pending",
        "remap_has_failed",
    ]
    put(it, lambda: n.nvmlDeviceGetRemappedRows(gpu), *remapped)
    causes = [
        n.NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS,
        n.NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR,
    ]
    put(
        it,
        lambda: [len(n.nvmlDeviceGetRetiredPages_v2(gpu, cause)) for cause in causes],
        "retired_correctable",
        "retired_uncorrectable",
    )
    put_each(it, gpu, retirement_is_pending="RetiredPagesPendingStatus")


def read_diagnosis(it, gpu):
    def is_worn_out():
        status = n.c_nvmlEccSramErrorStatus_v1_t()
        n.nvmlDeviceGetSramEccErrorStatus(gpu, ctypes.byref(status))
        return status.bThresholdExceeded

    put(it, is_worn_out, "sram_is_worn_out")
    put(it, lambda: any(n.nvmlDeviceGetRepairStatus(gpu)), "repair_is_pending")
    put(
        it,
        lambda: bool(n.nvmlDeviceGetUnrepairableMemoryFlag_v1(gpu)),
        "memory_is_unrepairable",
    )
    put(it, lambda: n.nvmlDeviceValidateInforom(gpu) is None, "inforom_is_valid")

    def use():
        count = len(n.nvmlDeviceGetComputeRunningProcesses(gpu))
        memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
        return count, None if count else memory.used

    put(it, use, "processes", "memory_without_process")


def read_status(it, gpu):
    put_each(
        it,
        gpu,
        temperature=("Temperature", n.NVML_TEMPERATURE_GPU),
        max_temperature=("TemperatureThreshold", n.NVML_TEMPERATURE_THRESHOLD_GPU_MAX),
        slowdown_temperature=(
            "TemperatureThreshold",
            n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN,
        ),
        shutdown_temperature=(
            "TemperatureThreshold",
            n.NVML_TEMPERATURE_THRESHOLD_SHUTDOWN,
        ),
        max_memory_temperature=(
            "TemperatureThreshold",
            n.NVML_TEMPERATURE_THRESHOLD_MEM_MAX,
        ),
        margin="MarginTemperature",
        clock=("ClockInfo", n.NVML_CLOCK_SM),
        max_clock=("MaxClockInfo", n.NVML_CLOCK_SM),
        memory_clock=("ClockInfo", n.NVML_CLOCK_MEM),
        max_memory_clock=("MaxClockInfo", n.NVML_CLOCK_MEM),
        application_clock=("ApplicationsClock", n.NVML_CLOCK_SM),
        application_memory_clock=("ApplicationsClock", n.NVML_CLOCK_MEM),
        clock_reasons="CurrentClocksEventReasons",
        link_width="CurrPcieLinkWidth",
        max_link_width="MaxPcieLinkWidth",
        link_generation="CurrPcieLinkGeneration",
        max_link_generation="MaxPcieLinkGeneration",
        link_replays="PcieReplayCounter",
    )
    for key, reason in [
        ("thermal_slowdown_time", "SW_THERM"),
        ("hardware_thermal_slowdown_time", "HW_THERM"),
        ("power_brake_time", "HW_POWER_BRAKE"),
    ]:
        name = f"CLOCKS_EVENT_REASON_{reason}_SLOWDOWN"
        put(it, lambda name=name: field(gpu, name) // 10**6, key)
    put(it, lambda: n.nvmlDeviceGetUtilizationRates(gpu).gpu, "utilization")
    put(it, lambda: n.nvmlDeviceGetUtilizationRates(gpu).memory, "memory_utilization")
    put(it, lambda: n.nvmlDeviceGetPowerUsage(gpu) / 1000, "power")
    put(it, lambda: n.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000, "power_limit")
    put(
        it,
        lambda: n.nvmlDeviceGetPowerManagementDefaultLimit(gpu) / 1000,
        "default_power_limit",
    )
    put_fields(
        it,
        gpu,
        recovery_action="GET_GPU_RECOVERY_ACTION",
        memory_temperature="MEMORY_TEMP",
    )
    put_fields(
        it,
        gpu,
        min_margin="TEMPERATURE_GPU_MAX_TLIMIT",
        slowdown_margin="TEMPERATURE_SLOWDOWN_TLIMIT",
    )
    put_fields(it, gpu, shutdown_margin="TEMPERATURE_SHUTDOWN_TLIMIT")


def read_fabric(it, gpu):
    def joining():
        info = n.c_nvmlGpuFabricInfoV_t()
        n.nvmlDeviceGetGpuFabricInfoV(gpu, ctypes.byref(info))
        digits = bytes(info.clusterUuid).hex()
        groups = [digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]]
        return info.state, info.status, "-".join(groups), info.cliqueId

    def c2c():
        links = range(field(gpu, "C2C_LINK_COUNT"))
        speeds = [field(gpu, "C2C_LINK_GET_MAX_BW", link) for link in links]
        return (
            len(links),
            sum(field(gpu, "C2C_LINK_GET_STATUS", link) for link in links),
            max(speeds),
        )

    put(it, joining, "state", "outcome", "cluster_uuid", "clique")
    put(it, c2c, "c2c_links", "c2c_links_up", "c2c_speed")
    put(it, lambda: n.nvmlDeviceGetC2cModeInfoV(gpu).isC2cEnabled, "c2c_mode")
    put_fields(it, gpu, links_to_switches="NVSWITCH_CONNECTED_LINK_COUNT")


def read_link(it, gpu, link):
    def error_rate():
        packed = field(gpu, "NVLINK_COUNT_SYMBOL_BER", link)
        return (packed >> 8 & 0xF) / 10 ** (packed & 0xFF)

    put(it, lambda: link, "number")
    put(it, error_rate, "symbol_error_rate")
    put_fields(it, gpu, link, state="NVLINK_GET_STATE", speed="NVLINK_GET_SPEED")
    put_each(it, gpu, peer_type=("NvLinkRemoteDeviceType", link))
    put(
        it,
        lambda: address(n.nvmlDeviceGetNvLinkRemotePciInfo(gpu, link)),
        "peer_address",
    )
    if not FOR_REPORT:
        put_each(it, gpu, is_up=("NvLinkState", link))
        counts = {
            "replays": "REPLAY",
            "recoveries": "RECOVERY",
            "receive_errors": "CRC",
        }
        put_fields(
            it + "/nvml-link-errors",
            gpu,
            link,
            **{key: "NVLINK_ERROR_DL_" + name for key, name in counts.items()},
        )


def read_gpu(index):
    gpu = n.nvmlDeviceGetHandleByIndex(index)
    place = address(n.nvmlDeviceGetPciInfo(gpu))
    it = "gpu/" + place
    put(it, lambda: (index, place), "index", "pci_address")
    read_identity(it, gpu)
    read_memory(it + "/nvml-memory", gpu)
    read_status(it + "/nvml-status", gpu)
    read_fabric(it + "/nvml-fabric", gpu)
    if not FOR_REPORT:
        read_diagnosis(it + "/nvml-diagnosis", gpu)
    for link in range(field(gpu, "NVLINK_LINK_COUNT")):
        read_link(f"{it}/link/{link}", gpu, link)
    for number in range(
        n.nvmlDeviceGetMaxMigDeviceCount(gpu) if objects[it]["mig_mode"] else 0
    ):
        try:
            read_instance(
                f"{it}/mig/{number}",
                n.nvmlDeviceGetMigDeviceHandleByIndex(gpu, number),
                number,
            )
        except n.NVMLError_NotFound:
            continue


n.nvmlInit()
cuda = n.nvmlSystemGetCudaDriverVersion_v2()
put(
    "driver",
    lambda: (n.nvmlSystemGetDriverVersion(), f"{cuda // 1000}.{cuda % 1000 // 10}"),
    "version",
    "cuda_version",
)
for gpu_index in range(n.nvmlDeviceGetCount()):
    read_gpu(gpu_index)
print(json.dumps(objects))
