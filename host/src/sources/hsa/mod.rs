//! The agents of AMD's HSA runtime, ROCr.

mod ffi;
mod kinds;

use self::{
    ffi::{Runtime, Subject},
    kinds::{AGENT, CACHE, ISA, POOL, SYSTEM},
};
use super::{
    Message, Opened, Part, Session, Settings, Sink, Source,
    library::{LibrarySpec, rocm_folders},
    system::rocm,
};
use crate::inventory::{Attribute, Cause, Fault, Kind, Question, Reading};

pub static SOURCE: Source = Source {
    name: "hsa",
    library: Some(LIBRARY),
    takes_hints: false,
    parts: &[Part { kinds: || vec![&SYSTEM, &AGENT, &CACHE, &ISA, &POOL], open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "hsa",
    title: "the HSA runtime",
    sonames: &["libhsa-runtime64.so.1", "libhsa-runtime64.so"],
    anchor: "hsa_init",
    folders: rocm_folders,
};

const AGENT_CACHE_SIZES: u32 = 18;

struct Hsa {
    runtime: Runtime,
    agents: Vec<Subject>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    rocm::prepare(settings, sink)?;
    let library = LIBRARY.open(settings, sink)?;
    let diagnose = |what: String| {
        rocm::obstacle(settings).unwrap_or_else(|| {
            let advice = rocm::address_space_advice()
                .unwrap_or("check the kernel log, and that the runtime matches the driver".into());
            Cause::Failed.because(format!("{what}; {advice}"))
        })
    };

    sink.activity("in hsa_init");
    let runtime = Runtime::init(library).map_err(|error| diagnose(error.to_string()))?;
    if let Ok(version) = kinds::version(&runtime.system(), 0, 1) {
        sink.send(Message::Version(version));
    }
    sink.activity("while listing its agents");
    match runtime.agents() {
        // Old runtimes take a topology that they cannot read for an empty one.
        Ok(agents) if agents.is_empty() => {
            Err(diagnose("the runtime found no agent, not even a CPU".into()))
        }
        Ok(agents) => Ok(Box::new(Hsa { runtime, agents })),
        Err(error) => Err(diagnose(error.to_string())),
    }
}

impl Session for Hsa {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity(format!("while reading {} objects", question.kind));
        if question.kind == SYSTEM.name {
            sink.object(SYSTEM.object(
                "system".into(),
                None,
                kinds::system(&self.runtime.system()),
            ));
            return Ok(());
        }
        for (number, agent) in (1..).zip(&self.agents) {
            let id = format!("agent/{number}");
            let is_gpu = agent.get(kinds::DEVICE_TYPE) == Ok(kinds::GPU);
            if question.kind == AGENT.name {
                let gpu = kinds::only_if(is_gpu, "it is not a GPU").map(|()| agent);
                sink.object(AGENT.object(
                    id.clone(),
                    None,
                    kinds::agent(agent, number, gpu, self.cache_sizes(agent)),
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

impl Hsa {
    /// A CPU agent's own figures are 1024 times too large, so its caches are asked instead.
    fn cache_sizes(&self, agent: &Subject) -> Reading<Vec<u64>> {
        if agent.get::<u32>(kinds::DEVICE_TYPE)? != kinds::CPU {
            return Ok(agent.get::<[u32; 4]>(AGENT_CACHE_SIZES)?.map(Into::into).into());
        }
        let caches = self.runtime.of_agent(agent, ffi::CACHES)?;
        let size = |level: u8| {
            let cache = caches.iter().find(|cache| cache.get(kinds::CACHE_LEVEL) == Ok(level));
            cache.map_or(Ok(0), |cache| cache.number::<u32>(kinds::CACHE_SIZE))
        };
        (1..=4).map(size).collect()
    }
}
