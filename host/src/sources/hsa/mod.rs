//! The agents of AMD's HSA runtime, ROCr.

pub mod copies;
mod ffi;
mod kinds;
mod status;

use self::{
    ffi::{Agent, Runtime, Subject},
    kinds::{AGENT, CACHE, ISA, POOL, SYSTEM},
};
use super::{
    Access, Opened, Part, Session, Settings, Sink, Source,
    library::{LibrarySpec, rocm_folders},
    system::rocm,
};
use crate::model::{Attribute, Fault, Kind, Question};

pub static SOURCE: Source = Source {
    name: "hsa",
    library: Some(LIBRARY),
    takes_hints: false,
    access: Access::Free,
    parts: &[Part { kinds: || vec![&SYSTEM, &AGENT, &CACHE, &ISA, &POOL], open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "hsa",
    title: "the HSA runtime",
    sonames: &["libhsa-runtime64.so.1", "libhsa-runtime64.so"],
    anchor: "hsa_init",
    folders: rocm_folders,
    statuses: status::STATUSES,
};

struct Hsa {
    runtime: Runtime,
    agents: Vec<Agent>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    Ok(Box::new(start(settings, sink)?))
}

fn start(settings: &Settings, sink: &mut Sink) -> Result<Hsa, Fault> {
    rocm::prepare(settings, sink)?;
    let library = LIBRARY.open(settings, sink)?;
    sink.activity("in hsa_init");
    let runtime = Runtime::init(library).map_err(|error| status::fault(error, settings))?;
    if let Ok(version) = kinds::version(&runtime.system(), 0, 1) {
        sink.version(version);
    }
    sink.activity("while listing its agents");
    match runtime.agents() {
        // Old runtimes take a topology that they cannot read for an empty one.
        Ok(agents) if agents.is_empty() => {
            Err(status::fault("the runtime found no agent, not even a CPU", settings))
        }
        Ok(agents) => Ok(Hsa { runtime, agents }),
        Err(error) => Err(status::fault(error, settings)),
    }
}

impl Session for Hsa {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        if question.kind == SYSTEM.name {
            sink.activity("while reading its own attributes");
            sink.object(SYSTEM.object(
                "system".into(),
                None,
                kinds::system(&self.runtime, &self.runtime.system()),
            ));
            return Ok(());
        }
        for (number, agent) in (1..).zip(&self.agents) {
            let id = format!("agent/{number}");
            sink.activity(format!("while reading {} objects of agent {number}", question.kind));
            let is_gpu = agent.get(kinds::DEVICE_TYPE) == Ok(kinds::GPU);
            if question.kind == AGENT.name {
                let gpu = kinds::only_if(is_gpu, "it is not a GPU").map(|()| &**agent);
                sink.object(AGENT.object(
                    id.clone(),
                    None,
                    kinds::agent(agent, number, gpu, kinds::cache_sizes(&self.runtime, agent)),
                ));
            }
            let mut children = |kind: &Kind, family, read: &dyn Fn(&Subject) -> Vec<Attribute>| {
                if question.kind != kind.name || !question.covers(Some(&id)) {
                    return;
                }
                match self.runtime.of_agent(agent, family) {
                    Ok(children) => children.iter().enumerate().for_each(|(index, child)| {
                        sink.object(kind.object(
                            format!("{id}/{}/{index}", kind.name),
                            Some(&id),
                            read(child),
                        ));
                    }),
                    Err(error) => sink.warn(format!("agent {number}: {error}")),
                }
            };
            children(&CACHE, ffi::CACHES, &|cache| kinds::cache(cache, is_gpu));
            children(&ISA, ffi::ISAS, &kinds::isa);
            children(&POOL, ffi::POOLS, &kinds::pool);
        }
        Ok(())
    }
}
