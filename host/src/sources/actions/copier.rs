//! Timed and verified copies, over any GPU runtime.
#![expect(unsafe_code)]

use std::{
    collections::HashMap,
    fs, slice,
    time::{Duration, Instant},
};

use nix::{
    sched::{CpuSet, sched_getaffinity, sched_setaffinity},
    unistd::Pid,
};
use probe_host_model::actions::{Device, Measurement, Outcome};

use super::{Order, no_such_order, payload, reply};
use crate::{
    model::{Fault, Question},
    sources::{Opened, Session, Sink},
};

const LEAST_PASSES: usize = 3;
const THIS_THREAD: Pid = Pid::from_raw(0);

/// A GPU's memory, or the host's memory that is nearest to that GPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub gpu: usize,
    pub is_host: bool,
}

/// Memory that an engine has allocated. A GPU's may be a handle, and is used only from its start.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub place: Place,
    pub address: usize,
}

/// # Safety
///
/// What `allocate` gives for the host must be that many bytes of ordinary memory, which is never freed.
pub unsafe trait Engine {
    fn allocate(&mut self, place: Place, bytes: usize) -> Result<usize, String>;

    /// Lets two GPUs reach each other's buffers. Gives false if they never can.
    fn connect(&mut self, source: Buffer, target: Buffer) -> Result<bool, String>;

    /// Returns when the copy is complete.
    ///
    /// # Safety
    ///
    /// Both must be this engine's own, with room for that many bytes. One of them is a GPU's.
    unsafe fn copy(&mut self, source: Buffer, target: Buffer, bytes: usize) -> Result<(), String>;
}

/// One GPU's.
#[derive(Clone, Copy)]
struct Buffers {
    room: usize,
    pattern: Buffer,
    on_gpu: Buffer,
    received: Buffer,
}

struct Copier<E> {
    engine: E,
    gpus: Vec<Device>,
    buffers: HashMap<usize, Buffers>,
    allowed_cpus: Option<CpuSet>,
    passes: usize,
}

pub fn session(engine: impl Engine + 'static, gpus: Vec<Device>) -> Opened {
    let allowed_cpus = sched_getaffinity(THIS_THREAD).ok();
    Ok(Box::new(Copier { engine, gpus, buffers: HashMap::new(), allowed_cpus, passes: 0 }))
}

impl<E: Engine> Session for Copier<E> {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        match Order::in_question(question)? {
            Order::ListGpus => self.gpus.iter().for_each(|it| reply(sink, it)),
            Order::Copy { source, target, bytes, time } => {
                sink.activity("while copying");
                let measured = self.measure([source, target], bytes, time);
                reply(
                    sink,
                    &measured.unwrap_or_else(|why| Measurement::ended(Outcome::NotRun, why)),
                );
            }
            _ => return Err(no_such_order()),
        }
        Ok(())
    }
}

impl<E: Engine> Copier<E> {
    /// Each pass takes a payload from the host to the host, and times only the step that was asked for.
    fn measure(
        &mut self,
        ends: [Option<usize>; 2],
        bytes: usize,
        time: Duration,
    ) -> Result<Measurement, String> {
        let [first, last] = [ends[0].or(ends[1]), ends[1].or(ends[0])]
            .map(|it| it.filter(|&it| it < self.gpus.len()).ok_or("there is no such GPU"));
        let (first, last) = (first?, last?);
        let (to, from) = (self.buffers_of(last, bytes)?, self.buffers_of(first, bytes)?);
        let peer = (first != last).then_some(to.on_gpu);
        if peer.is_some() && !self.engine.connect(from.on_gpu, to.on_gpu)? {
            return Ok(Measurement::ended(Outcome::NoPath, "the two have no direct path"));
        }
        let (start, mut best, mut passes) = (Instant::now(), Duration::MAX, 0);
        while passes < LEAST_PASSES || start.elapsed() < time {
            (passes, self.passes) = (passes + 1, self.passes + 1);
            let sent = Buffer {
                address: from.pattern.address + payload::start_of(self.passes),
                ..from.pattern
            };
            let way =
                Vec::from_iter([sent, from.on_gpu].into_iter().chain(peer).chain([to.received]));
            for (step, pair) in way.windows(2).enumerate() {
                let begun = Instant::now();
                // SAFETY: `buffers_of` has made each of them large enough.
                unsafe { self.engine.copy(pair[0], pair[1], bytes) }?;
                if step == usize::from(ends[0].is_some()) {
                    best = best.min(begun.elapsed());
                }
            }
            // SAFETY: both are the host's, and no copy is under way.
            let [received, sent] = [to.received, sent]
                .map(|it| unsafe { slice::from_raw_parts(it.address as *const u8, bytes) });
            if let Err(why) = payload::verify(received, sent) {
                return Ok(Measurement::ended(Outcome::WrongData, why));
            }
        }
        let rate = Some(bytes as f64 / best.as_secs_f64());
        Ok(Measurement { bytes: (passes * bytes) as u64, rate, ..Measurement::default() })
    }

    /// Also moves to that GPU's CPUs, so that the kernel takes the pages from its NUMA node.
    fn buffers_of(&mut self, gpu: usize, bytes: usize) -> Result<Buffers, String> {
        self.move_near(gpu);
        if let Some(known) = self.buffers.get(&gpu).filter(|it| it.room >= bytes) {
            return Ok(*known);
        }
        // None is freed, so doubling keeps the waste below the need.
        let room = bytes.next_power_of_two();
        let mut allocate = |is_host, bytes| {
            let place = Place { gpu, is_host };
            self.engine.allocate(place, bytes).map(|address| Buffer { place, address })
        };
        let pattern = allocate(true, room + payload::SLACK)?;
        let buffers = Buffers {
            room,
            pattern,
            on_gpu: allocate(false, room)?,
            received: allocate(true, room)?,
        };
        // SAFETY: the engine vouches for it, and nothing else has it yet.
        payload::fill(unsafe {
            slice::from_raw_parts_mut(pattern.address as *mut u8, room + payload::SLACK)
        });
        self.buffers.insert(gpu, buffers);
        Ok(buffers)
    }

    fn move_near(&self, gpu: usize) {
        let Some(allowed) = self.allowed_cpus else { return };
        let function = self.gpus[gpu].pci_address.as_ref().and_then(|it| it.rsplit_once('.'));
        let list = function.and_then(|it| {
            fs::read_to_string(format!("/sys/bus/pci/devices/{}.0/local_cpulist", it.0)).ok()
        });
        let mut near = CpuSet::new();
        for range in list.iter().flat_map(|it| it.trim().split(',')) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let cpus = first.parse().unwrap_or(1)..=last.parse().unwrap_or(0).min(CpuSet::count());
            cpus.filter(|&it| allowed.is_set(it) == Ok(true)).for_each(|it| _ = near.set(it));
        }
        // A job may have none of those CPUs.
        let _ = sched_setaffinity(THIS_THREAD, &near)
            .or_else(|_| sched_setaffinity(THIS_THREAD, &allowed));
    }
}
