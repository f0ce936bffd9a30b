//! The two layouts of `hipDeviceProp_t`, from hip/hip_runtime_api.h.
#![expect(unsafe_code, non_snake_case)]

use crate::sources::c_abi::c_structs;

c_structs! {
    /// What `hipGetDeviceProperties` fills in every release, whatever the header calls that.
    struct PropertiesR0000 = "hipDeviceProp_t" {
        name: [u8; 256],
        totalGlobalMem: u64,
        sharedMemPerBlock: u64,
        _registers: i32,
        warpSize: i32,
        maxThreadsPerBlock: i32,
        _dimensions: [i32; 6],
        clockRate: i32,
        _memory: [i32; 6],
        multiProcessorCount: i32,
        l2CacheSize: i32,
        _limits: [i32; 13],
        gcnArchName: [u8; 256],
        integrated: i32,
        _textures: [i32; 28],
        asicRevision: i32,
        _managed: [i32; 5],
    }

    struct PropertiesR0600 = "hipDeviceProp_tR0600" {
        name: [u8; 256],
        _identities: [u8; 32],
        totalGlobalMem: u64,
        sharedMemPerBlock: u64,
        _registers: i32,
        warpSize: i32,
        _pitch: u64,
        maxThreadsPerBlock: i32,
        _dimensions: [i32; 6],
        clockRate: i32,
        _memory: [i32; 9],
        multiProcessorCount: i32,
        _timeout: i32,
        integrated: i32,
        _textures: [i32; 54],
        l2CacheSize: i32,
        _limits: [i32; 135],
        gcnArchName: [u8; 256],
        _hip: [i32; 13],
        asicRevision: i32,
    }
}
