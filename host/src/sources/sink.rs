//! How a source talks to the host.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Fault, Object, Question};

/// What a source tells the host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// What it is about to do, to name in case it never returns: "in amdsmi_init".
    Activity(String),
    /// What to tell the user if it crashes, in place of the general advice.
    Advice(String),
    /// How much longer than the timeout it may take to start.
    SlowStart(Duration),
    Library(String),
    Version(String),
    Warning(String),
    Object(Object),
    /// The end of a reply.
    Done(Option<Fault>),
}

/// Carries messages to the host. Objects go in batches, and any other message sends all before it, so
/// a crash loses nothing that came before the latest [`Self::activity`].
pub struct Sink<'a> {
    send: &'a mut dyn FnMut(Message),
    question: Option<Question>,
}

impl<'a> Sink<'a> {
    pub fn new(send: &'a mut dyn FnMut(Message)) -> Self {
        Self { send, question: None }
    }

    pub fn answering<T>(&mut self, question: &Question, answer: impl FnOnce(&mut Self) -> T) -> T {
        self.question = Some(question.clone());
        answer(self)
    }

    pub fn send(&mut self, message: Message) {
        (self.send)(message);
    }

    /// Sends an object, if it is one that was asked for.
    pub fn object(&mut self, object: Object) {
        let is_asked_for = self.question.as_ref().is_some_and(|question| {
            question.kind == object.kind && question.covers(object.parent.as_deref())
        });
        if is_asked_for {
            self.send(Message::Object(object));
        }
    }

    pub fn activity(&mut self, activity: impl Into<String>) {
        self.send(Message::Activity(activity.into()));
    }

    pub fn version(&mut self, version: impl Into<String>) {
        self.send(Message::Version(version.into()));
    }

    pub fn advise(&mut self, advice: String) {
        self.send(Message::Advice(advice));
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.send(Message::Warning(warning.into()));
    }
}
