//! A report's questions: to a source, to any source by the kind's name, and to an earlier snapshot.

use probe_host_model::catalogue::system::kernel;
use wasmtime::{Result, StoreContextMut, component::Linker, ensure};

use super::{
    Brief, Earlier, Guest, ReportJob,
    api::{earlier, facts, faults, types},
};
use crate::{
    inventory::Inventory,
    model::{Answer, Cause, Fault, Question, Read, document::size_in_memory},
    plugins::api,
    sources::{
        Source, reads,
        system::{self, files},
    },
};

pub fn link(linker: &mut Linker<Guest<ReportJob>>, source: &'static Source) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Guest<ReportJob>>;
    let mut interface = linker.instance(&api::qualified(source.name))?;
    interface.func_wrap(
        "objects",
        move |mut store: Store, (kind, parents): (String, Option<Vec<String>>)| {
            let guest = store.data_mut();
            let question = match guest.job.brief.plugin.manifest.question(source.name, &kind) {
                Some(declared) if declared.read.is_some() && parents.is_none() => declared,
                _ => Question {
                    parents: parents.map(FromIterator::from_iter),
                    ..Question::all(&kind)
                },
            };
            Ok((guest.ask(source, &question)?,))
        },
    )?;
    if source.takes_hints {
        interface.func_wrap("query", move |mut store: Store, (kind, hints): (String, _)| {
            Ok((store.data_mut().ask(source, &Question { hints, ..Question::all(&kind) })?,))
        })?;
    }
    Ok(())
}

impl Guest<ReportJob> {
    fn ask_if_known(&mut self, whom: Option<(&'static Source, Question)>) -> Result<types::Answer> {
        let Some((source, question)) = whom else {
            let fault =
                Cause::Unsupported.because("no source that the plugin imports has that kind");
            return Ok(self.job.hand_over(fault.into()));
        };
        self.ask(source, &question)
    }

    fn ask(&mut self, source: &'static Source, question: &Question) -> Result<types::Answer> {
        let hints = question.hints.iter().flat_map(|(key, value)| [key, value]);
        let texts = question.parents.iter().flatten().chain(hints).chain([&question.kind]);
        self.budget.questions.spend(1)?;
        self.budget.question_bytes.spend(size_in_memory(texts))?;
        for (key, value) in &question.hints {
            ensure!(
                self.job.brief.arguments.permits(key, value),
                "it passed a {key} that the user did not give"
            );
        }
        if source.name == reads::SOURCE.name && question.read.is_none() {
            let kind = &question.kind;
            let fault = format!(
                "the manifest has no [[reads]] of the kind {kind:.64}, or it was asked by parent"
            );
            return Ok(self.job.hand_over(Cause::Unsupported.because(fault).into()));
        }

        if question.kind == files::FILE.name && !self.job.brief.arguments.named.contains(question) {
            let fault =
                Cause::Denied.because("a file is read only if the site's own profile names it");
            return Ok(self
                .job
                .hand_over(fault.advising("copy the rule into that profile").into()));
        }
        let inventory = &mut self.job.brief.inventory;
        let waited_before = inventory.waited();
        let answer = inventory.ask(source, question);
        self.budget.refund(inventory.waited() - waited_before);
        if self.job.asked.insert(question.clone()) {
            self.budget.answers.spend(answer.size_in_memory())?;
        }
        Ok(self.job.hand_over(answer))
    }
}

impl ReportJob {
    fn hand_over(&mut self, answer: Answer) -> types::Answer {
        self.faults
            .extend(answer.fault.clone().map(|fault| ((fault.cause, fault.to_string()), fault)));
        answer.into()
    }

    /// The declared kinds that it may ask for. Its own come first.
    fn reads(&self) -> impl Iterator<Item = &Read> {
        self.brief.plugin.manifest.reads.iter().chain(&self.brief.peers.reads)
    }

    /// Whom to ask for a kind, among the sources that the plugin imports, and how.
    fn question_for(&self, kind: &str) -> Option<(&'static Source, Question)> {
        let declared = self.reads().find(|read| read.kind == kind);
        declared.map(|read| (&reads::SOURCE, Question::of_read(read))).or_else(|| {
            let source = self.brief.plugin.sources.iter().find(|it| it.kind(kind).is_some())?;
            Some((*source, Question::all(kind)))
        })
    }
}

impl facts::Host for Guest<ReportJob> {
    fn date(&mut self) -> Result<String> {
        Ok(self.job.brief.inventory.date())
    }

    fn node_name(&mut self) -> Result<Option<String>> {
        Ok(self.job.brief.inventory.node_name())
    }

    fn kinds(&mut self) -> Result<Vec<String>> {
        let catalogued = self.job.brief.plugin.sources.iter().flat_map(|source| source.kinds());
        let declared = self.job.reads().map(|read| read.kind.clone());
        Ok(catalogued.map(|kind| kind.name.into()).chain(declared).collect())
    }

    fn describe(&mut self, kind: String) -> Result<Option<facts::Description>> {
        let key = |name: &str, type_: String| facts::Key { name: name.into(), type_ };
        Ok(self.job.question_for(&kind).and_then(|(source, question)| {
            let Some(read) = question.read else {
                let kind = source.kind(&kind)?;
                let keys = kind.all_rows().map(|row| key(row.key, row.wit_type())).collect();
                return Some(facts::Description { keys, has_other_keys: kind.has_other_keys() });
            };
            let keys = read.types().map(|(name, type_name)| key(name, type_name.into())).collect();
            Some(facts::Description { keys, has_other_keys: false })
        }))
    }

    fn objects(&mut self, kind: String) -> Result<types::Answer> {
        self.ask_if_known(self.job.question_for(&kind))
    }

    fn unit_of(&mut self, kind: String, key: String) -> Result<Option<String>> {
        Ok(self.job.question_for(&kind).and_then(|(source, question)| match question.read {
            Some(read) => read.keys.get(&key)?.unit.clone(),
            None => source.kind(&kind)?.row(&key)?.unit.map(Into::into),
        }))
    }

    fn is_at_hand(&mut self, kind: String) -> Result<bool> {
        let whom = self.job.question_for(&kind);
        Ok(whom.is_some_and(|(source, question)| {
            self.job.brief.inventory.is_at_hand(source, &question)
        }))
    }

    fn prefetch(&mut self, kind: String) -> Result<()> {
        self.budget.questions.spend(1)?;
        if let Some((source, question)) = self.job.question_for(&kind) {
            self.job.brief.inventory.prefetch(source, &question);
        }
        Ok(())
    }

    fn named(&mut self, kind: String, name: String) -> Result<types::Answer> {
        let whole = self.job.question_for(&kind);
        self.ask_if_known(
            whole.map(|(source, all)| (source, Question::named(&kind, &name).unwrap_or(all))),
        )
    }
}

impl earlier::Host for Guest<ReportJob> {
    fn seconds_ago(&mut self, option: String) -> Result<Option<u64>> {
        self.job.arguments(&option);
        Ok(self.job.brief.earlier.get(&option).map(|earlier| earlier.seconds_ago))
    }

    fn has_rebooted(&mut self, option: String) -> Result<bool> {
        let Brief { inventory, earlier, .. } = &self.job.brief;
        let Some(Earlier { facts: Ok(then), .. }) = earlier.get(&option) else { return Ok(false) };
        // This tells too little to need the permission for `system`.
        let boot = |it: &Inventory| {
            let mut kernel =
                it.for_another().ask(&system::SOURCE, &Question::all(system::kinds::KERNEL.name));
            kernel.objects.pop()?.get(kernel::BOOT_ID).map(String::from)
        };
        self.budget.questions.spend(1)?;
        Ok(boot(then).zip(boot(inventory)).is_some_and(|(then, now)| then != now))
    }

    fn objects(&mut self, option: String, kind: String) -> Result<types::Answer> {
        self.budget.questions.spend(1)?;
        let answer = match self.job.question_for(&kind).zip(self.job.brief.earlier.get_mut(&option))
        {
            Some(((source, question), Earlier { facts: Ok(facts), .. })) => {
                facts.ask(source, &question)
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
    fn code_of(&mut self, fault: types::Fault) -> Result<String> {
        let words = (fault.cause.into(), fault.message);
        Ok(self.job.faults.get(&words).map_or(words.0.name(), Fault::code_name).into())
    }

    fn diagnose(&mut self, fault: types::Fault) -> Result<faults::Diagnosis> {
        Ok(match self.job.faults.get(&(fault.cause.into(), fault.message.clone())).cloned() {
            Some(Fault { symptom, advice, .. }) => faults::Diagnosis { symptom, advice },
            None => faults::Diagnosis { symptom: fault.message, advice: None },
        })
    }
}
