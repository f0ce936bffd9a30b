//! Coverage-guided fuzzing of the project's own parsers. `cargo xtask fuzz` builds and runs it.
//!
//! `FUZZ_TARGET` names the target, and `FUZZ_CORPUS` the folder for its seeds. With no target it lists them.
#![no_main]

mod files;
mod kernel;
mod texts;

use std::{cell::LazyCell, env, fs, path::PathBuf, process};

/// Inputs to start from, and what is done with each input. A panic is a finding.
pub struct Target {
    seeds: Vec<Vec<u8>>,
    run: Run,
}

type Run = Box<dyn Fn(&[u8])>;
type Named = (&'static str, fn() -> Target);

impl Target {
    fn new(
        seeds: impl IntoIterator<Item = impl Into<Vec<u8>>>,
        run: impl Fn(&[u8]) + 'static,
    ) -> Self {
        Self { seeds: seeds.into_iter().map(Into::into).collect(), run: Box::new(run) }
    }

    fn of_text(seeds: &[&str], run: impl Fn(&str) + 'static) -> Self {
        Self::new(seeds.iter().copied(), move |bytes| run(&String::from_utf8_lossy(bytes)))
    }
}

thread_local! {
    static CHOSEN: LazyCell<Run> = LazyCell::new(start);
}

fn start() -> Run {
    let all = [kernel::TARGETS, files::TARGETS, texts::TARGETS].concat();
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let Some((_, make)) = all.iter().find(|(known, _)| *known == name) else {
        all.iter().for_each(|(name, _)| println!("{name}"));
        process::exit(0)
    };
    let (target, corpus) = (make(), PathBuf::from(env::var_os("FUZZ_CORPUS").unwrap()));
    for (number, seed) in target.seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
    target.run
}

libfuzzer_sys::fuzz_target!(
    init: CHOSEN.with(|run| { LazyCell::force(run); }),
    |input: &[u8]| CHOSEN.with(|run| run(input))
);
