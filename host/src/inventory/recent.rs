//! The answers that are too costly to ask for in each run.

use std::{
    collections::HashMap,
    ffi::OsString,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{
    model::{Answer, Question},
    sources::Settings,
    threads::locked,
};

/// A cable's light fades over weeks, and each read can stall its NIC.
const KEPT_FOR: Duration = Duration::from_secs(15 * 60);

/// A question, with the settings that decide which devices it is about.
type Key = (Option<OsString>, Vec<String>, Question);

/// Its clones share their answers.
#[derive(Clone, Default)]
pub struct Recent(Arc<Mutex<HashMap<Key, (Instant, Answer)>>>);

impl Recent {
    pub fn answer(&self, settings: &Settings, question: &Question) -> Option<Answer> {
        let mut answers = locked(&self.0);
        answers.retain(|_, (time, _)| time.elapsed() < KEPT_FOR);
        answers.get(&key(settings, question)).map(|(_, answer)| answer.clone())
    }

    /// One with a fault is kept too: a read that hung is the last to try again at once.
    pub fn keep(&self, settings: &Settings, question: &Question, answer: &Answer) {
        locked(&self.0).insert(key(settings, question), (Instant::now(), answer.clone()));
    }
}

fn key(settings: &Settings, question: &Question) -> Key {
    (settings.sysroot.clone(), settings.exclude.clone(), question.clone())
}

#[test]
fn an_answer_is_reused_for_a_quarter_of_an_hour() {
    let settings = Settings::default();
    let (recent, question) = (Recent::default(), Question::all("cable-module"));
    recent.clone().keep(&settings, &question, &Answer::default());
    assert!(recent.answer(&settings, &question).is_some());
    assert!(
        recent
            .answer(&Settings { exclude: vec!["eth0".into()], ..settings.clone() }, &question)
            .is_none()
    );
    locked(&recent.0).values_mut().for_each(|(time, _)| *time -= KEPT_FOR);
    assert!(recent.answer(&settings, &question).is_none());
}
