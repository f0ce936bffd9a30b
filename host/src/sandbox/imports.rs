//! The host's side of each interface that a plugin can import.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde_json::{Number, value::RawValue};
use wasmtime::{
    Result, StoreContextMut,
    component::{HasSelf, Linker},
    ensure, format_err,
};

use super::{
    bindings::probe_host::api::{earlier, faults, log, options, output, types},
    limits::Budget,
    wasi::Wasi,
};
use crate::{
    inventory::Inventory,
    model::{
        Answer, Cause, Fault, Question,
        document::{Branch, Content, Finding, Metric},
    },
    plugins::{Arguments, Plugin, api},
    sanitiser::escaped_len,
    sources::Source,
};

/// Hears a plugin's messages as they come, each with the plugin's name.
pub type Listener = Box<dyn FnMut(&str, &str) + Send>;

/// The state of one run of a plugin. `job` is what its kind of plugin works on.
pub struct Guest<Job> {
    pub name: String,
    pub budget: Budget,
    pub listener: Listener,
    /// Made when the plugin first uses it.
    pub wasi: Option<Wasi>,
    pub job: Job,
}

impl<Job> Guest<Job> {
    /// Counts a message for stderr, where each of its lines follows the plugin's name.
    pub fn charge_for(&mut self, message: &str) -> Result<()> {
        self.budget.log.spend(message.lines().count() * self.name.len() + escaped_len(message))
    }

    pub fn tell(&mut self, message: &str) -> Result<()> {
        self.charge_for(message).map(|()| (self.listener)(&self.name, message))
    }
}

pub struct ReportJob {
    pub inventory: Inventory,
    pub content: Content,
    /// The sources that the plugin imports.
    sources: Vec<&'static Source>,
    arguments: Arc<Arguments>,
    /// By option.
    earlier: HashMap<String, Earlier>,
    wants_text: bool,
    /// The faults that the plugin has been given, by their messages.
    faults: HashMap<String, Fault>,
    /// The host keeps one answer to each of these, however often it is asked.
    asked: HashSet<Question>,
}

/// The snapshot of a `snapshot` option.
pub struct Earlier {
    pub seconds_ago: u64,
    pub facts: Result<Inventory, Fault>,
}

impl ReportJob {
    pub fn new(
        plugin: &Plugin,
        inventory: Inventory,
        arguments: Arc<Arguments>,
        earlier: HashMap<String, Earlier>,
        wants_text: bool,
    ) -> Self {
        let (sources, (content, faults, asked)) = (plugin.sources.clone(), Default::default());
        Self { inventory, content, sources, arguments, earlier, wants_text, faults, asked }
    }

    fn hand_over(&mut self, answer: Answer) -> types::Answer {
        self.faults.extend(answer.fault.clone().map(|fault| (fault.to_string(), fault)));
        answer.into()
    }
}

pub fn link_log<Job>(linker: &mut Linker<Guest<Job>>) -> Result<()> {
    log::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

/// Links only the sources that the plugin was seen to import, so that list is all it can reach.
pub fn link_report(
    linker: &mut Linker<Guest<ReportJob>>,
    sources: &[&'static Source],
) -> Result<()> {
    link_log(linker)?;
    options::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    earlier::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    faults::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    output::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    for &source in sources {
        type Store<'a> = StoreContextMut<'a, Guest<ReportJob>>;
        let mut interface = linker.instance(&api::qualified(source.name))?;
        interface.func_wrap(
            "objects",
            move |mut store: Store, (kind, parents): (String, Option<Vec<String>>)| {
                let question = Question {
                    kind,
                    parents: parents.map(FromIterator::from_iter),
                    hints: Vec::new(),
                };
                Ok((store.data_mut().ask(source, &question)?,))
            },
        )?;
        if source.takes_hints {
            interface.func_wrap("query", move |mut store: Store, (kind, hints)| {
                Ok((store.data_mut().ask(source, &Question { kind, parents: None, hints })?,))
            })?;
        }
    }
    Ok(())
}

impl Guest<ReportJob> {
    fn ask(&mut self, source: &'static Source, question: &Question) -> Result<types::Answer> {
        let hints = question.hints.iter().flat_map(|(key, value)| [key, value]);
        let texts = question.parents.iter().flatten().chain(hints).chain([&question.kind]);
        self.budget.questions.spend(1)?;
        self.budget.question_bytes.spend(size_in_memory(texts))?;
        for (key, value) in &question.hints {
            ensure!(
                self.job.arguments.permits(key, value),
                "it passed a {key} that the user did not give"
            );
        }

        let waited_before = self.job.inventory.waited();
        let answer = self.job.inventory.ask(source, question);
        self.budget.refund(self.job.inventory.waited() - waited_before);
        if self.job.asked.insert(question.clone()) {
            self.budget.answers.spend(answer.size_in_memory())?;
        }
        Ok(self.job.hand_over(answer))
    }
}

impl<Job> log::Host for Guest<Job> {
    fn note(&mut self, message: String) -> Result<()> {
        self.tell(&message)
    }
}

impl options::Host for Guest<ReportJob> {
    fn flag(&mut self, name: String) -> Result<bool> {
        Ok(self.job.arguments.flags.contains(&name))
    }

    fn values(&mut self, name: String) -> Result<Vec<String>> {
        Ok(self.job.arguments.values.get(&name).cloned().unwrap_or_default())
    }

    fn file(&mut self, name: String) -> Result<Option<options::NamedFile>> {
        let file = self.job.arguments.files.get(&name).cloned();
        Ok(file.map(|(path, contents)| options::NamedFile { path, contents }))
    }
}

impl earlier::Host for Guest<ReportJob> {
    fn seconds_ago(&mut self, option: String) -> Result<Option<u64>> {
        Ok(self.job.earlier.get(&option).map(|earlier| earlier.seconds_ago))
    }

    fn objects(&mut self, option: String, kind: String) -> Result<types::Answer> {
        self.budget.questions.spend(1)?;
        let source = self.job.sources.iter().find(|source| source.part_with(&kind).is_some());
        let answer = match source.zip(self.job.earlier.get_mut(&option)) {
            Some((source, Earlier { facts: Ok(facts), .. })) => {
                facts.ask(source, &Question::all(&kind))
            }
            Some((_, Earlier { facts: Err(fault), .. })) => fault.clone().into(),
            None => Answer::from(
                Cause::NotCaptured
                    .because("no such snapshot was named, or no such source imported"),
            ),
        };
        Ok(self.job.hand_over(answer))
    }
}

impl faults::Host for Guest<ReportJob> {
    fn diagnose(&mut self, fault: types::Fault) -> Result<faults::Diagnosis> {
        Ok(match self.job.faults.get(&fault.message).cloned() {
            Some(Fault { symptom, advice, .. }) => faults::Diagnosis { symptom, advice },
            None => faults::Diagnosis { symptom: fault.message, advice: None },
        })
    }
}

impl output::Host for Guest<ReportJob> {
    fn wants_text(&mut self) -> Result<bool> {
        Ok(self.job.wants_text)
    }

    fn text(&mut self, text: String) -> Result<()> {
        self.budget.output.spend(escaped_len(&text))?;
        self.job.content.text.get_or_insert_default().push_str(&text);
        Ok(())
    }

    fn data(&mut self, json: String) -> Result<()> {
        self.budget.output.spend(escaped_len(&json))?;
        let data = RawValue::from_string(json)
            .map_err(|error| format_err!("its data is not JSON: {error}"))?;
        self.job.content.data = Some(data);
        Ok(())
    }

    fn add_finding(&mut self, finding: output::Finding) -> Result<()> {
        self.budget.records.spend(1)?;
        let output::Finding { check, status, subject, pci_addresses, observed, expected, advice } =
            finding;
        let texts = [&check, &subject, &observed, &expected, &advice];
        self.budget.output.spend(size_in_memory(texts.into_iter().chain(&pci_addresses)))?;
        let status = name_of(status);
        let finding = Finding { check, status, subject, pci_addresses, observed, expected, advice };
        self.job.content.findings.push(finding);
        Ok(())
    }

    fn add_branch(&mut self, branch: output::Branch) -> Result<()> {
        self.budget.records.spend(1)?;
        let output::Branch { depth, label, detail, is_prominent, edge, edge_status } = branch;
        self.budget.output.spend(size_of::<Branch>() + size_in_memory([&label, &detail, &edge]))?;
        let (edge_status, children) = (name_of(edge_status), Vec::new());
        let branch = Branch { label, detail, is_prominent, edge, edge_status, children };
        self.job.content.add_branch(depth, branch).map_err(|error| format_err!("{error}"))
    }

    fn add_metric(&mut self, metric: output::Metric) -> Result<()> {
        self.budget.records.spend(1)?;
        let output::Metric { name, help, labels, sample } = metric;
        self.budget.output.spend(size_in_memory(
            labels.iter().flat_map(|(name, value)| [name, value]).chain([&name, &help]),
        ))?;
        let (metric_type, value) = match sample {
            output::Sample::Gauge(value) => ("gauge", Number::from_f64(value)),
            output::Sample::Counter(value) => ("counter", Some(value.into())),
        };
        // What is not a finite number is not known, and has no metric.
        let Some(value) = value else { return Ok(()) };
        let metric =
            Metric { name, help, metric_type, labels: labels.into_iter().collect(), value };
        metric.check().map_err(|error| format_err!("{error}"))?;
        self.job.content.metrics.push(metric);
        Ok(())
    }
}

fn name_of(status: output::Status) -> &'static str {
    match status {
        output::Status::Ok => "ok",
        output::Status::Warn => "warn",
        output::Status::Fail => "fail",
        output::Status::Unknown => "unknown",
        output::Status::Skip => "skip",
    }
}

/// Empty strings count too, or a plugin could have the host keep any number of them.
fn size_in_memory<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + escaped_len(text)).sum()
}
