//! One port's end of a flow.
//!
//! Messages go in bursts, each to a place of its own. The clock stops at the receiver's answer, and the receiver
//! verifies the burst after that, so that its CPU does not limit the rate.
#![expect(unsafe_code)]

use std::{
    env,
    ops::Range,
    rc::Rc,
    thread,
    time::{Duration, Instant},
};

use probe_host_model::actions::{Device, Measurement, Outcome, Readiness};

use super::{Address, Order, no_such_order, payload, reply, wire::Wire};
use crate::{
    model::{Cause, Fault, Question},
    sources::{
        Opened, Session, Settings, Sink, environment,
        fabric::{
            self, Fabric,
            endpoint::{self, Endpoint, MAX_POSTED, Offer},
        },
    },
};

pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The memory holds two small messages, then the pattern, then the room for a burst.
const COUNT: Range<usize> = 0..8;
const ANSWER: Range<usize> = 64..72;
const PATTERN: Range<usize> = 4096..4096 + MAX_MESSAGE_BYTES + payload::SLACK;
/// At 400 Gb/s this takes a millisecond, which is a hundred times a round trip.
const BURST_BYTES: usize = 48 << 20;
const BURST_TIME: Duration = Duration::from_millis(250);
/// A first transfer reads a tenth slower.
const WARM_UP: Duration = Duration::from_millis(250);
/// An idle port carries far less than 10 Mb/s.
const IDLE_BYTES_PER_SECOND: f64 = 1.25e6;
const LOOK: Duration = Duration::from_millis(250);
/// Some drivers refresh their counters once a second.
const COUNTERS_LAG: Duration = Duration::from_millis(2500);
/// A provider that is software needs the CPU that waiting would burn.
const NAP: Duration = Duration::from_micros(20);
const TCP: &str = "tcp";

struct Port {
    library: Rc<Fabric>,
    chosen: Option<(Wire, Offer)>,
    /// It stays open after its flow, in case its last message is still on its way.
    endpoint: Option<Endpoint>,
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    // RxM sizes its queues by this, and Soft-RoCE refuses the default.
    environment::change("FI_UNIVERSE_SIZE", Some("2"));
    // Starting the other providers takes most of a second.
    if env::var_os("FI_PROVIDER").is_none()
        && ["infiniband", "cxi"].iter().all(|it| !has_devices(it))
    {
        environment::change("FI_PROVIDER", Some("tcp,ofi_rxm"));
    }
    Ok(Box::new(Port {
        library: fabric::load(settings, sink)?.into(),
        chosen: None,
        endpoint: None,
    }))
}

fn has_devices(class: &str) -> bool {
    std::fs::read_dir(format!("/sys/class/{class}")).is_ok_and(|mut it| it.next().is_some())
}

impl Session for Port {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity("in libfabric");
        let failed = |why: String| Cause::Failed.because(why);
        match (Order::in_question(question)?, &self.chosen, &mut self.endpoint) {
            (Order::Describe { port }, ..) => reply(sink, &self.describe(port).map_err(failed)?),
            (Order::Listen, Some((_, offer)), old) => {
                let memory = old.take().map_or_else(new_memory, Endpoint::close);
                let bytes =
                    old.insert(offer.open(memory).map_err(failed)?).address().map_err(failed)?;
                reply(sink, &Address { bytes });
            }
            (
                Order::Stream { peer, is_source, bytes, time, patience },
                Some((wire, offer)),
                Some(endpoint),
            ) if bytes <= MAX_MESSAGE_BYTES => {
                endpoint.connect(peer).map_err(failed)?;
                let is_tcp = offer.provider == TCP;
                let count = || wire.counts(is_tcp).map(|it| it[usize::from(!is_source)]);
                let (before, naps) =
                    (count(), is_tcp || wire.port.is_none() && wire.pci_address.is_none());
                let mut flow = Flow { endpoint, bytes, patience, naps, messages: 0 };
                match if is_source { flow.send(time) } else { flow.receive() } {
                    Ok(done) => {
                        reply(sink, &witnessed(done, || Some(count()?.wrapping_sub(before?))))
                    }
                    Err((outcome, why)) => {
                        // Operations are still under way, so neither it nor its memory can be used again.
                        self.endpoint = None;
                        reply(sink, &Measurement::ended(outcome, why));
                    }
                }
            }
            _ => return Err(no_such_order()),
        }
        Ok(())
    }
}

fn new_memory() -> &'static mut [u8] {
    let memory = vec![0; PATTERN.end + BURST_BYTES].leak();
    payload::fill(&mut memory[PATTERN]);
    memory
}

impl Port {
    fn describe(&mut self, name: String) -> Result<Device, String> {
        let wire = Wire::named(&name)?;
        let in_hardware = wire.device.iter().flat_map(|device| {
            let is_its = move |it: &Offer| {
                it.provider != TCP && it.domain.trim_end_matches("-rdm") == device
            };
            endpoint::offers(&self.library, None).into_iter().filter(is_its)
        });
        let in_software = wire
            .may_use_tcp
            .then_some(TCP)
            .into_iter()
            .flat_map(|it| endpoint::offers(&self.library, Some(it)));
        let offer = in_hardware.chain(in_software.filter(|it| it.domain == name)).next();
        let offer = offer.ok_or("libfabric offers no endpoint on it; it must be up, and for verbs or TCP it must have an IP address")?;
        let total = || {
            wire.counts(offer.provider == TCP).map(|[sent, received]| sent.wrapping_add(received))
        };
        let (before, start) = (total(), Instant::now());
        thread::sleep(LOOK);
        let rate = total().zip(before).map_or(0.0, |(now, then)| {
            now.saturating_sub(then) as f64 / start.elapsed().as_secs_f64()
        });
        let port = Device {
            pci_address: wire.pci_address.clone(),
            port: wire.port.as_ref().map(|it| it.0),
            model: offer.provider.clone(),
            ..Device::new(name)
        };
        self.chosen = Some((wire, offer));
        let is_idle = rate < IDLE_BYTES_PER_SECOND;
        Ok(if is_idle {
            port
        } else {
            port.unready(Readiness::InUse, format!("it carries {:.0} Mb/s", rate * 8e-6))
        })
    }
}

/// The kernel can take traffic a shorter way, or through another port.
fn witnessed(done: Measurement, counted: impl Fn() -> Option<u64>) -> Measurement {
    let start = Instant::now();
    while let Some(bytes) =
        counted().filter(|it| *it < done.bytes / 10 * 9 && done.outcome == Outcome::Done)
    {
        if start.elapsed() > COUNTERS_LAG {
            return Measurement::ended(
                Outcome::OffTheWire,
                format!("the port counted {bytes} of {} bytes", done.bytes),
            );
        }
        thread::sleep(Duration::from_millis(50));
    }
    done
}

/// How a flow has ended early, and why.
type Breakdown = (Outcome, String);

struct Flow<'a> {
    endpoint: &'a mut Endpoint,
    /// Of one message.
    bytes: usize,
    patience: Duration,
    naps: bool,
    messages: usize,
}

impl Flow<'_> {
    fn slots(&self) -> usize {
        (BURST_BYTES / self.bytes).min(MAX_POSTED / 2)
    }

    fn sent(&self, place: usize) -> Range<usize> {
        let start = PATTERN.start + payload::start_of(self.messages + place);
        start..start + self.bytes
    }

    fn slot(&self, place: usize) -> Range<usize> {
        let start = PATTERN.end + place * self.bytes;
        start..start + self.bytes
    }

    fn memory(&mut self) -> &mut [u8] {
        // SAFETY: `complete` leaves no operation under way, unless it fails, and then the flow ends.
        unsafe { self.endpoint.memory() }
    }

    fn send(&mut self, time: Duration) -> Result<Measurement, Breakdown> {
        let (mut count, mut warm_since, mut timed) = (1usize, None::<Instant>, (0, Duration::ZERO));
        let mut start = None;
        while timed.0 == 0 || warm_since.is_some_and(|it| it.elapsed() < time) {
            self.memory()[COUNT].copy_from_slice(&(count as u64).to_le_bytes());
            self.complete(vec![(false, ANSWER), (true, COUNT)], Outcome::NoAnswer)?;
            let (burst, begun) = ((0..count).map(|it| (true, self.sent(it))), Instant::now());
            self.complete([(false, ANSWER)].into_iter().chain(burst).collect(), Outcome::Hung)?;
            let took = begun.elapsed();
            self.messages += count;
            match warm_since {
                Some(_) => timed = (timed.0 + count * self.bytes, timed.1 + took),
                None => {
                    warm_since =
                        (start.get_or_insert(begun).elapsed() >= WARM_UP).then(Instant::now)
                }
            }
            count = ((count as f64 * BURST_TIME.div_duration_f64(took)) as usize)
                .clamp(1, self.slots().min(8 * count));
        }
        self.memory()[COUNT].fill(0);
        self.complete(vec![(true, COUNT)], Outcome::Hung)?;
        Ok(Measurement { rate: Some(timed.0 as f64 / timed.1.as_secs_f64()), ..self.done() })
    }

    fn receive(&mut self) -> Result<Measurement, Breakdown> {
        let mut wrong = None;
        loop {
            self.complete(vec![(false, COUNT)], Outcome::NoAnswer)?;
            let count = crate::sources::c_abi::integer(&self.memory()[COUNT]) as usize;
            if count == 0 {
                return Ok(
                    wrong.map_or(self.done(), |why| Measurement::ended(Outcome::WrongData, why))
                );
            } else if count > self.slots() {
                return Err((Outcome::WrongData, "a message's header arrived wrong".into()));
            }
            // So that nothing old can pass, and no page is faulted in while the clock runs.
            let all = PATTERN.end..self.slot(count).start;
            self.memory()[all].fill(0);
            let burst = (0..count).map(|it| (false, self.slot(it)));
            self.complete(burst.chain([(true, ANSWER)]).collect(), Outcome::Hung)?;
            self.complete(vec![(true, ANSWER)], Outcome::Hung)?;
            for place in 0..count {
                let (received, sent, memory) = (self.slot(place), self.sent(place), self.memory());
                wrong = wrong.or(payload::verify(&memory[received], &memory[sent]).err());
            }
            self.messages += count;
        }
    }

    fn done(&self) -> Measurement {
        Measurement { bytes: (self.messages * self.bytes) as u64, ..Measurement::default() }
    }

    /// Posts them in order, each as a send or not, and waits for all.
    fn complete(
        &mut self,
        operations: Vec<(bool, Range<usize>)>,
        silence: Outcome,
    ) -> Result<(), Breakdown> {
        let outcome = if self.messages > 0 { Outcome::Hung } else { silence };
        let broken = |why| (outcome, why);
        let (mut posted, mut completed, mut last_news) = (0, 0, Instant::now());
        while completed < operations.len() {
            while let Some((is_sending, part)) = operations.get(posted).cloned() {
                // SAFETY: a burst and its answer are fewer than that.
                if !unsafe { self.endpoint.post(is_sending, part) }.map_err(broken)? {
                    break;
                }
                posted += 1;
            }
            match self.endpoint.reap().map_err(broken)? {
                0 if last_news.elapsed() > self.patience => {
                    return Err(broken(format!(
                        "nothing arrived for {} s",
                        self.patience.as_secs_f64()
                    )));
                }
                0 if self.naps => thread::sleep(NAP),
                0 => {}
                count => (completed, last_news) = (completed + count, Instant::now()),
            }
        }
        Ok(())
    }
}
