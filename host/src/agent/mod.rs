//! The parts of judging a node unattended: what is remembered between rounds, and what is shown of them.

pub mod http;
mod journal;
mod keeper;
mod pages;
mod recent;
mod standing;
mod store;

pub use self::{
    journal::Journal,
    keeper::Keeper,
    pages::{Board, Formatters, Publisher, Verdict},
    recent::Pace,
    store::Store,
};
