//! The host's side of each interface that a plugin can import.

use std::time::Instant;

use serde_json::{Number, value::RawValue};
use wasmtime::{
    Result, StoreContextMut,
    component::{HasSelf, Linker},
    ensure, format_err,
};

use super::{
    bindings::probe_host::api::{log, options, output, types},
    limits::Budget,
    wasi::Wasi,
};
use crate::{
    document::{Content, Finding, Metric},
    inventory::{Inventory, Question},
    plugins::{Arguments, api},
    sources::Source,
};

/// The state of one run of a plugin. `job` is what its kind of plugin works on.
pub struct Guest<Job> {
    pub name: String,
    pub budget: Budget,
    /// Made when the plugin first uses it.
    pub wasi: Option<Wasi>,
    pub job: Job,
}

impl<Job> Guest<Job> {
    /// Counts a message for stderr, where each of its lines follows the plugin's name.
    pub fn charge_for(&mut self, message: &str) -> Result<()> {
        self.budget.log.spend(message.lines().count() * self.name.len() + message.len())
    }
}

pub struct ReportJob {
    pub inventory: Inventory,
    pub arguments: Arguments,
    pub wants_text: bool,
    pub content: Content,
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

        let start = Instant::now();
        let answer = self.job.inventory.ask(source, question);
        self.budget.refund(start.elapsed());
        Ok(answer.into())
    }
}

impl<Job> log::Host for Guest<Job> {
    fn note(&mut self, message: String) -> Result<()> {
        self.charge_for(&message)?;
        crate::output::note(&self.name, &message);
        Ok(())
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

impl output::Host for Guest<ReportJob> {
    fn wants_text(&mut self) -> Result<bool> {
        Ok(self.job.wants_text)
    }

    fn text(&mut self, text: String) -> Result<()> {
        self.budget.output.spend(text.len())?;
        self.job.content.text.get_or_insert_default().push_str(&text);
        Ok(())
    }

    fn data(&mut self, json: String) -> Result<()> {
        self.budget.output.spend(json.len())?;
        let data = RawValue::from_string(json)
            .map_err(|error| format_err!("its data is not JSON: {error}"))?;
        self.job.content.data = Some(data);
        Ok(())
    }

    fn add_finding(&mut self, finding: output::Finding) -> Result<()> {
        use output::Status;

        let output::Finding { check, status, subject, observed, expected, advice } = finding;
        self.budget
            .output
            .spend(size_in_memory([&check, &subject, &observed, &expected, &advice]))?;
        let status = match status {
            Status::Ok => "ok",
            Status::Warn => "warn",
            Status::Fail => "fail",
            Status::Unknown => "unknown",
            Status::Skip => "skip",
        };
        self.job.content.findings.push(Finding {
            check,
            status,
            subject,
            observed,
            expected,
            advice,
        });
        Ok(())
    }

    fn add_metric(&mut self, metric: output::Metric) -> Result<()> {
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

/// Empty strings count too, or a plugin could have the host keep any number of them.
fn size_in_memory<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + text.len()).sum()
}
