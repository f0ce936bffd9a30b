//! What a report has been given: its options by the user, and its data by its vendor.

use wasmtime::Result;

use super::{
    Guest, ReportJob,
    api::{bundle, options},
};
use crate::{
    model::lookups,
    plugins::{Arguments, NamedFile},
};

impl ReportJob {
    /// The arguments, for a plugin that asks for this option.
    pub(super) fn arguments(&mut self, option: &str) -> &Arguments {
        if !self.brief.plugin.manifest.options.iter().any(|it| it.name == option) {
            self.note_mistake(format!(
                "it asks for the option {option:.64}, which its manifest does not declare"
            ));
        }
        &self.brief.arguments
    }
}

impl options::Host for Guest<ReportJob> {
    fn flag(&mut self, name: String) -> Result<bool> {
        Ok(self.job.arguments(&name).flags.contains(&name))
    }

    fn values(&mut self, name: String) -> Result<Vec<String>> {
        Ok(self.job.arguments(&name).values.get(&name).cloned().unwrap_or_default())
    }

    fn file(&mut self, name: String) -> Result<Option<options::NamedFile>> {
        Ok(self.files(name)?.pop())
    }

    fn files(&mut self, name: String) -> Result<Vec<options::NamedFile>> {
        let files = self.job.arguments(&name).files.get(&name).into_iter().flatten().cloned();
        Ok(files
            .map(|NamedFile { path, contents, .. }| options::NamedFile { path, contents })
            .collect())
    }

    fn configured_files(&mut self, name: String) -> Result<u32> {
        Ok(self.job.arguments(&name).configured_files as u32)
    }

    fn limit(&mut self, name: String) -> Result<Option<f64>> {
        let (plugin, stated) = (&self.job.brief.plugin, &self.job.brief.arguments.limits);
        let default = plugin.manifest.limits().find(|it| *it.0 == name).map(|it| it.1);
        Ok(default.map(|default| *stated.get(&lookups::plain(&name)).unwrap_or(default)))
    }

    fn missing_files(&mut self, name: String) -> Result<Vec<String>> {
        Ok(self.job.arguments(&name).missing_files.get(&name).cloned().unwrap_or_default())
    }
}

impl bundle::Host for Guest<ReportJob> {
    fn file(&mut self, name: String) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.job.brief.plugin.data.get(&name) else { return Ok(None) };
        let contents = file
            .bytes()
            .map_err(|why| wasmtime::format_err!("its data/{name} has been changed: {why}"))?;
        Ok(Some(contents.into()))
    }
}
