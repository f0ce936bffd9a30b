//! The host's side of a test. It keeps a plugin within the limits and off busy devices, and stores what is measured.

mod gpus;
mod meeting;
mod operator;
mod ports;

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use probe_host_model::{
    actions::{Device, HOST, Measurement, TestResult},
    finding::{Finding, Status},
};

use self::{gpus::Gpus, meeting::Meeting, ports::Ports};
pub use self::{meeting::Invitation, ports::Flow};
use crate::{
    sanitiser,
    sources::{Settings, actions::MAX_MESSAGE_BYTES, ledger},
};

const LEAST_BYTES: u64 = 4096;
const MAX_COPY_BYTES: u64 = 64 << 20;
const MAX_MILLISECONDS: u32 = 10_000;
/// Of one run, over the times that it has asked for.
const MAX_LOAD: Duration = Duration::from_secs(1800);
const MAX_ACTIONS: usize = 5000;
const MAX_NOTE_BYTES: usize = 16 << 10;
/// Of each text that is stored or shown.
const MAX_CHARS: usize = 500;

/// One run of a test.
pub struct Actor {
    test: String,
    settings: Settings,
    invitation: Invitation,
    meeting: Option<Meeting>,
    gpus: Option<Gpus>,
    ports: Ports,
    actions: usize,
    load: Duration,
    progress: ProgressBar,
    /// Those with an end on this node.
    pub measurements: Vec<Measurement>,
    pub results: Vec<TestResult>,
}

impl Actor {
    pub fn new(test: &str, settings: Settings, invitation: Invitation) -> Self {
        let style =
            ProgressStyle::with_template("{elapsed:>3} {wide_msg}").expect("the template is valid");
        Self {
            test: test.into(),
            settings,
            invitation,
            meeting: None,
            gpus: None,
            ports: Ports::default(),
            actions: 0,
            load: Duration::ZERO,
            progress: ProgressBar::new_spinner().with_style(style),
            measurements: Vec::new(),
            results: Vec::new(),
        }
    }

    fn spend(&mut self, milliseconds: u32) -> Result<Duration> {
        ensure!(
            milliseconds <= MAX_MILLISECONDS,
            "it exceeded the limit of {MAX_MILLISECONDS} ms for one action"
        );
        let time = Duration::from_millis(milliseconds.into());
        (self.actions, self.load) = (self.actions + 1, self.load + time);
        ensure!(self.actions <= MAX_ACTIONS, "it exceeded its limit of {MAX_ACTIONS} actions");
        ensure!(self.load <= MAX_LOAD, "it exceeded its limit of {} s of load", MAX_LOAD.as_secs());
        Ok(time)
    }

    pub fn gpus(&mut self) -> &mut Gpus {
        self.gpus.get_or_insert_with(|| Gpus::find(&self.settings))
    }

    pub fn start_copy(
        &mut self,
        ends: [Option<String>; 2],
        bytes: u64,
        milliseconds: u32,
    ) -> Result<()> {
        let (bytes, time) = (size(bytes, MAX_COPY_BYTES)?, self.spend(milliseconds)?);
        self.gpus().start(ends, bytes, time)
    }

    pub fn finish_copy(&mut self) -> Result<Measurement> {
        let ([source, target], measured) = self.gpus().finish()?;
        let [source, target] = [source, target].map(|it| it.unwrap_or(HOST.into()));
        let measured = self.dated(Measurement { source, target, ..measured });
        self.measurements.push(measured.clone());
        Ok(measured)
    }

    pub fn ports(&mut self, names: &[String]) -> Result<Vec<Device>> {
        self.spend(0)?;
        self.ports.open(names, &self.settings)
    }

    /// The nodes' names, and this one's place. The outer error is the plugin's, and the inner the meeting's.
    pub fn meet(&mut self) -> Result<Result<(Vec<String>, usize)>> {
        self.spend(0)?;
        Ok(self.meeting().map(|it| (it.nodes.clone(), it.own)))
    }

    fn meeting(&mut self) -> Result<&mut Meeting> {
        if self.meeting.is_none() {
            self.progress("waiting for the other nodes");
            self.meeting = Some(Meeting::join(&self.invitation, &self.test, &self.settings)?);
        }
        self.meeting.as_mut().context("it has met no node")
    }

    /// Its errors are as those of [`Self::meet`].
    pub fn share(&mut self, note: String) -> Result<Result<Vec<Option<String>>>> {
        self.spend(0)?;
        ensure!(
            note.len() <= MAX_NOTE_BYTES,
            "it exceeded the limit of {} KiB for a note",
            MAX_NOTE_BYTES >> 10
        );
        Ok(self.meeting().and_then(|it| it.exchange(&note)))
    }

    /// Likewise.
    pub fn transfer(
        &mut self,
        flows: &[Flow],
        bytes: u64,
        milliseconds: u32,
    ) -> Result<Result<Vec<Measurement>>> {
        let (bytes, time) = (size(bytes, MAX_MESSAGE_BYTES as u64)?, self.spend(milliseconds)?);
        let meeting = self
            .meeting
            .as_mut()
            .context("it has asked for a transfer before it has met the other nodes")?;
        self.ports.check(flows, meeting)?;
        let (own, measured) = (meeting.own, self.ports.transfer(flows, bytes, time, meeting));
        Ok(measured.map(|all| {
            let all = Vec::from_iter(all.into_iter().map(|it| self.dated(it)));
            let here = all.iter().zip(flows).filter(|(_, flow)| flow.iter().any(|it| it.0 == own));
            self.measurements.extend(here.map(|it| it.0.clone()));
            all
        }))
    }

    fn dated(&self, measured: Measurement) -> Measurement {
        Measurement { test: self.test.clone(), date: ledger::date(SystemTime::now()), ..measured }
    }

    /// The host supplies the device's address, so a test can speak only of what it has loaded.
    pub fn conclude(&mut self, name: &str, finding: Finding) -> Result<()> {
        self.spend(0)?;
        let mut devices = self.gpus.iter().flat_map(Gpus::devices).chain(self.ports.devices());
        let is_measured = self.measurements.iter().any(|it| it.source == name || it.target == name);
        let device = devices.find(|it| it.name == name && is_measured);
        let device = device.with_context(|| {
            format!("it has a result for {name:.64}, which it has not measured")
        })?;
        if matches!(finding.status, Status::Ok | Status::Warn | Status::Fail) {
            let short = |text: &str| String::from_iter(text.chars().take(MAX_CHARS));
            self.results.retain(|it| it.device != name);
            self.results.push(TestResult {
                number: None,
                test: self.test.clone(),
                date: ledger::date(SystemTime::now()),
                device: name.into(),
                pci_address: device.pci_address.clone(),
                port: device.port,
                status: finding.status,
                code: short(&finding.code),
                observed: Some(short(&finding.observed)),
                expected: Some(short(&finding.expected)),
                advice: Some(short(&finding.advice)),
            });
        }
        Ok(())
    }

    pub fn progress(&self, text: &str) {
        if self.meeting.as_ref().map_or(self.invitation.is_first(), Meeting::is_led_from_here) {
            self.progress.set_message(format!(
                "{}: {:.MAX_CHARS$}",
                self.test,
                sanitiser::line(text)
            ));
        }
    }

    /// Ends its workers, and leaves the meeting. Gives whether this node speaks for all.
    pub fn close(&mut self) -> bool {
        self.progress.finish_and_clear();
        (self.gpus, self.ports) = Default::default();
        self.meeting.take().is_none_or(|it| it.is_led_from_here())
    }
}

fn size(bytes: u64, most: u64) -> Result<usize> {
    ensure!(
        (LEAST_BYTES..=most).contains(&bytes),
        "it asked for {bytes} bytes, and the limits are 4 KiB and {} MiB",
        most >> 20
    );
    Ok(bytes as usize)
}
