//! The plugins are a workspace of their own, which `cargo test` would leave out.

use crate::support::Run;

crate::cases![the_plugins_pass_their_own_tests];

fn the_plugins_pass_their_own_tests() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["test", "--locked", "--manifest-path", "plugins/Cargo.toml"]);
    let outcome = cargo.current_dir(rig::root()).outcome();
    assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    outcome.prints(" ... ok");
}
