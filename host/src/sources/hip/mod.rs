//! The devices of AMD's HIP runtime.

pub mod abi;
mod ffi;
mod kinds;
mod status;

use self::{ffi::Runtime, kinds::DEVICE};
use super::{
    Access, Opened, Part, Session, Settings, Sink, Source,
    library::{LibrarySpec, rocm_folders},
    system::rocm,
};
use crate::model::{Cause, Fault, Question};

pub static SOURCE: Source = Source {
    name: "hip",
    library: Some(LIBRARY),
    takes_hints: false,
    access: Access::Free,
    parts: &[Part { kinds: || vec![&DEVICE], open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "hip",
    title: "the HIP runtime",
    sonames: &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"],
    anchor: "hipGetDeviceCount",
    folders: rocm_folders,
    statuses: status::STATUSES,
};

/// Before this, the properties had a layout that is not known here.
const OLDEST_MAJOR: i32 = 5;

struct Hip {
    runtime: Runtime,
    device_count: i32,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    rocm::prepare(settings, sink)?;
    let runtime = Runtime(LIBRARY.open(settings, sink)?);
    sink.activity("while starting");
    if let Ok(number) = runtime.version() {
        let major = number / 10_000_000;
        let version = format!("{major}.{}.{}", number / 100_000 % 100, number % 100_000);
        sink.version(&version);
        if major < OLDEST_MAJOR {
            return Err(Cause::Unsupported
                .because(format!("HIP {version} is too old"))
                .advising(format!("use {OLDEST_MAJOR}.0 or later")));
        }
    }
    let device_count = runtime
        .device_count()
        .or_else(|error| status::fault(error, settings).map_or(Ok(0), Err))?;
    Ok(Box::new(Hip { runtime, device_count }))
}

impl Session for Hip {
    fn answer(&mut self, _: &Question, sink: &mut Sink) -> Result<(), Fault> {
        for index in 0..self.device_count {
            sink.activity(format!("while reading device {index}"));
            let properties = self.runtime.properties(index).map_err(Into::into);
            let attributes = kinds::device(&self.runtime, index, &properties);
            sink.object(DEVICE.object(format!("device/{index}"), None, attributes));
        }
        Ok(())
    }
}
