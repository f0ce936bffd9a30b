//! Making plugins: a new project, and a component from it.

mod component;
mod project;

pub use component::{compile_project, componentize, needs_no_code};
pub use project::{Template, create_project, update_project};
