//! The host's side: hand questions to workers, keep what they send, and hold them to a deadline.

use std::{
    collections::{HashMap, HashSet},
    fmt::Display,
    time::{Duration, Instant},
};

use nix::{
    poll::{PollTimeout, poll},
    sys::{signal::Signal, wait::WaitStatus},
};

use super::{process::Process, protocol};
use crate::{
    model::{Answer, Cause, Fault, FaultCode, Question, Status},
    sources::{self, Message, Settings},
    stopwatch::{STEP, Stopwatch},
};

/// How long a killed worker may take to go. Past that it is stuck in the kernel.
const GRACE: Duration = Duration::from_secs(2);
/// A node with a thousand PCI functions sends about 1 MiB.
const MAX_RECEIVED_BYTES: usize = 128 << 20;
/// No bug in a library raises these.
const FROM_OUTSIDE: [Signal; 3] = [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGXCPU];

/// Stands for a submitted question.
#[derive(Clone, Copy)]
pub struct Ticket(usize);

pub struct Worker {
    process: Option<Process>,
    tickets: HashMap<Question, Ticket>,
    /// The reply to the settings, then one to each question. The first `finished` are complete.
    replies: Vec<Answer>,
    finished: usize,
    /// What ended the process early. It is the fault of every reply that is not complete.
    breakdown: Option<Fault>,
    timeout: Duration,
    deadline: Option<Instant>,
    /// What its source has asked for on top, while it starts.
    slow_start: Duration,
    /// Only time that the host spent waiting counts: at other times nobody drains the socket.
    waited: Duration,
    received_bytes: usize,
    activity: Option<String>,
    advice: String,
    status: Status,
}

impl Worker {
    pub fn start(source: &str, part: usize, settings: &Settings) -> Self {
        let mut worker = Self {
            process: None,
            tickets: HashMap::new(),
            replies: Vec::new(),
            finished: 0,
            breakdown: None,
            timeout: settings.timeout,
            deadline: settings.deadline,
            slow_start: Duration::ZERO,
            waited: Duration::ZERO,
            received_bytes: 0,
            activity: None,
            advice: "check the kernel log, and that the library matches the driver".into(),
            status: Status::default(),
        };
        let refusal = sources::named(source).and_then(|it| it.refusal(settings));
        match refusal.map_or_else(|| Process::spawn(source, part).map_err(cannot_start), Err) {
            Ok(process) => worker.process = Some(process),
            Err(fault) => worker.break_down(fault),
        }
        worker.send(&protocol::encode(settings));
        worker
    }

    /// Puts a question to the worker, unless it has been put before.
    pub fn submit(&mut self, question: &Question) -> Ticket {
        if let Some(&ticket) = self.tickets.get(question) {
            return ticket;
        }
        let ticket = self.send(&protocol::encode(question));
        self.tickets.insert(question.clone(), ticket);
        ticket
    }

    /// Starts its deadline anew.
    pub fn allow(&mut self, time: Duration) {
        (self.timeout, self.waited) = (time, Duration::ZERO);
    }

    /// The answer, once there is no more of it to wait for.
    pub fn answer(&self, Ticket(index): Ticket) -> Option<Answer> {
        if index < self.finished {
            return Some(self.replies[index].clone());
        }
        let fault = Some(self.breakdown.clone()?);
        Some(Answer { objects: self.replies[index].objects.clone(), fault })
    }

    /// The same, for a caller who will not ask again.
    pub fn take_answer(&mut self, ticket: Ticket) -> Option<Answer> {
        let objects = std::mem::take(&mut self.replies[ticket.0].objects);
        Some(Answer { objects, ..self.answer(ticket)? })
    }

    /// Its answers so far to the questions that have no hints, as one. Of an object that two have, the first counts.
    pub fn answers_about(&self, kind: &str) -> Option<(Question, Answer)> {
        let asked = self.tickets.iter().filter(|(it, _)| it.kind == kind && it.hints.is_empty());
        let mut asked = Vec::from_iter(asked);
        asked.sort_by_key(|(_, ticket)| ticket.0);
        let (mut all, mut ids) = (None::<Answer>, HashSet::new());
        for Answer { objects, fault } in asked.iter().filter_map(|it| self.answer(*it.1)) {
            let all = all.get_or_insert_default();
            all.objects.extend(objects.into_iter().filter(|it| ids.insert(it.id.clone())));
            all.fault = all.fault.take().or(fault);
        }
        Some((Question { parents: None, ..asked.first()?.0.clone() }, all?))
    }

    /// What kept it from opening its part.
    pub fn opening_fault(&self) -> Option<Fault> {
        self.answer(Ticket(0))?.fault
    }

    pub fn is_busy(&self) -> bool {
        self.process.is_some() && self.finished < self.replies.len()
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    fn allowed(&self) -> Duration {
        self.timeout.saturating_add(self.slow_start)
    }

    fn time_left(&self) -> Duration {
        let own = self.allowed().saturating_sub(self.waited);
        self.deadline.map_or(own, |it| own.min(it.saturating_duration_since(Instant::now())))
    }

    fn send(&mut self, frame: &[u8]) -> Ticket {
        if let Some(process) = &mut self.process {
            process.outbox.extend(frame);
            process.flush();
        }
        self.replies.push(Answer::default());
        Ticket(self.replies.len() - 1)
    }

    fn take_turn(&mut self, waited: Duration) {
        self.waited += waited;
        let Some(mut process) = self.process.take() else { return };
        let is_connected = process.exchange();
        let understood = self.receive(&mut process.inbox);
        let is_late = self.finished < self.replies.len() && self.time_left().is_zero();
        if is_connected && understood.is_ok() && !is_late {
            self.process = Some(process);
            return;
        }

        process.kill();
        let exit = self.reap(&mut process, Instant::now() + GRACE);
        let activity = self.activity.as_ref().map_or(String::new(), |what| format!(" {what}"));
        // A child of the library's can keep the socket open after the worker itself has died.
        let died_by_itself = !is_connected
            || exit
                .is_some_and(|exit| !matches!(exit, WaitStatus::Signaled(_, Signal::SIGKILL, _)));
        let fault = if let Err(error) = understood {
            Cause::Crashed.because(format!("its worker sent bad data{activity}: {error}"))
        } else if died_by_itself {
            self.death(&mut process, exit, &activity)
        } else {
            self.lateness(&activity)
        };
        self.break_down(fault);
    }

    fn death(&self, process: &mut Process, exit: Option<WaitStatus>, activity: &str) -> Fault {
        let words = process.last_words().map_or(String::new(), |w| format!(", saying \"{w}\""));
        let death = format!("{}{activity}{words}", describe(exit));
        if self.received_bytes == 0 {
            return cannot_start(death);
        }
        if process.was_short_of_memory() {
            let fault = Cause::Crashed.because(format!("short of memory, it {death}"));
            let advice = format!("{}; also check `ulimit -a` and free memory", self.advice);
            return fault.coded(FaultCode::ShortOfMemory).advising(advice);
        }
        let is_killed =
            matches!(exit, Some(WaitStatus::Signaled(_, it, _)) if FROM_OUTSIDE.contains(&it));
        let fault = Cause::Crashed.because(death).advising(&self.advice);
        Fault { code: is_killed.then_some(FaultCode::Killed), ..fault }
    }

    fn lateness(&self, activity: &str) -> Fault {
        // A slow start on many GPUs can be allowed more than any command has. Twice the usual is a hang all the same.
        let enough = self.allowed().min(self.timeout.saturating_mul(2));
        if self.waited < enough {
            let fault = Cause::TimedOut.because(format!("the command's time ran out{activity}"));
            return fault
                .coded(FaultCode::Overdue)
                .advising("see what is slow with `probe-host sources`");
        }
        let seconds =
            if self.waited < self.allowed() { enough } else { self.allowed() }.as_secs_f64();
        let fault = Cause::TimedOut.because(format!("timed out after {seconds} s{activity}"));
        fault
            .coded(FaultCode::Deadline)
            .advising(format!("allow more with --timeout, or {}", self.advice))
    }

    fn receive(&mut self, inbox: &mut Vec<u8>) -> anyhow::Result<()> {
        let mut rest = inbox.as_slice();
        while let Some(message) = protocol::decode(&mut rest)? {
            let Some(reply) = self.replies.get_mut(self.finished) else {
                anyhow::bail!("an answer to no question");
            };
            match message {
                Message::Activity(activity) => self.activity = Some(activity),
                Message::Advice(advice) => self.advice = advice,
                Message::SlowStart(time) => self.slow_start = time,
                Message::Library(path) => self.status.library = Some(path),
                Message::Version(version) => self.status.version = Some(version),
                Message::Warning(warning) => self.status.warnings.push(warning),
                Message::Object(object) => reply.objects.push(object),
                Message::Done(fault) => {
                    self.status.note(&fault);
                    reply.fault = fault;
                    self.finished += 1;
                    self.activity = None;
                    if !std::mem::take(&mut self.slow_start).is_zero() {
                        self.waited = Duration::ZERO;
                    }
                }
            }
        }
        let used = inbox.len() - rest.len();
        inbox.drain(..used);
        self.received_bytes += used;
        anyhow::ensure!(
            self.received_bytes <= MAX_RECEIVED_BYTES,
            "more than {} MiB",
            MAX_RECEIVED_BYTES >> 20
        );
        Ok(())
    }

    fn break_down(&mut self, fault: Fault) {
        self.status.fault = Some(fault.clone());
        self.breakdown = Some(fault);
    }

    fn reap(&mut self, process: &mut Process, deadline: Instant) -> Option<WaitStatus> {
        let exit = process.reap(deadline);
        if exit.is_none() {
            self.status.warnings.push(format!(
                "worker process {} is stuck in the kernel and cannot be killed; it is left behind",
                process.id()
            ));
        }
        exit
    }
}

/// Waits until a busy worker has something to say or runs out of time, and serves them all.
pub fn advance<'a>(workers: impl Iterator<Item = &'a mut Worker>) {
    let busy: Vec<_> = workers.filter(|worker| worker.is_busy()).collect();
    let patience = busy.iter().map(|worker| worker.time_left()).min();
    // Rounded up, or the last millisecond would be spent spinning.
    let patience = patience.unwrap_or_default().min(STEP) + Duration::from_millis(1);
    let mut interests: Vec<_> =
        busy.iter().flat_map(|worker| &worker.process).flat_map(Process::interests).collect();

    let mut watch = Stopwatch::start();
    // An interrupted wait is only a short turn.
    let _ = poll(&mut interests, PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX));
    let waited = watch.lap();
    for worker in busy {
        worker.take_turn(waited);
        // Draining a flood takes time too, and must bring the deadline nearer.
        worker.waited += watch.lap();
    }
}

/// Kills the workers, all at once, and collects them.
pub fn end_all<'a>(workers: impl Iterator<Item = &'a mut Worker>) {
    let ending: Vec<_> = workers
        .filter_map(|worker| Some((worker.process.take()?, worker)))
        .inspect(|(process, _)| process.kill())
        .collect();
    let deadline = Instant::now() + GRACE;
    for (mut process, worker) in ending {
        worker.reap(&mut process, deadline);
    }
}

/// No vendor's code has run yet.
fn cannot_start(why: impl Display) -> Fault {
    (Cause::Crashed.because(format!("cannot start a worker process: {why}")))
        .coded(FaultCode::CannotStart)
        .advising("check `ulimit -a`, and that /proc is mounted")
}

fn describe(exit: Option<WaitStatus>) -> String {
    match exit {
        Some(WaitStatus::Exited(_, code)) => format!("exited with status {code}"),
        Some(WaitStatus::Signaled(_, signal, _)) => format!("crashed with {signal}"),
        _ => "crashed".into(),
    }
}
