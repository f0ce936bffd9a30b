//! What `serve` shows of its rounds.

pub mod http;
mod journal;
mod pages;

pub use self::{
    journal::Journal,
    pages::{Board, Formatters, Publisher, Verdict},
};
