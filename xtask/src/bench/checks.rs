//! Ten vendors' bundles, each a copy of `examples/acme` under a name of its own.

use anyhow::Result;
use rig::Tree;
use xshell::{Shell, cmd};

use super::binary;
use crate::{plugins, toolchain};

/// They are signed, and installed under the folders `data` and `config`.
pub fn install_ten() -> Result<Tree> {
    let (sh, site, binary) = (&Shell::new()?, Tree::default(), binary());
    sh.change_dir(rig::root());
    plugins::build(sh, &toolchain::for_wasm(sh)?, &site.path("built"))?;
    let component = plugins::component(sh, "acme")?;
    let example = |file: &str| sh.read_file(rig::root().join("examples/acme/bundle").join(file));
    sh.change_dir(site.root());
    sh.set_var("XDG_DATA_HOME", site.path("data"));
    sh.set_var("XDG_CONFIG_HOME", site.path("config"));
    sh.set_var("XDG_CACHE_HOME", site.path("cache"));
    cmd!(sh, "ssh-keygen -q -t ed25519 -N '' -f key").run()?;
    for name in (0..10).map(|number| format!("acm{number}")) {
        let mut renamed = component.clone();
        for place in (0..component.len()).filter(|&it| component[it..].starts_with(b"acme")) {
            renamed[place..][..name.len()].copy_from_slice(name.as_bytes());
        }
        site.bytes(&format!("{name}/{name}.wasm"), renamed);
        site.bytes(&format!("{name}/bundle.toml"), example("bundle.toml")?.replace("acme", &name));
        site.bytes(&format!("{name}/data/firmware.txt"), example("data/firmware.txt")?);
        cmd!(sh, "{binary} bundle pack {name} --key key --output {name}.bundle")
            .quiet()
            .ignore_stdout()
            .run()?;
        cmd!(sh, "{binary} bundle trust {name} key.pub").quiet().ignore_stdout().run()?;
        cmd!(sh, "{binary} bundle install {name}.bundle").quiet().ignore_stdout().run()?;
    }
    Ok(site)
}

/// Eight healthy cards, for each plugin to read and judge.
pub fn add_cards(node: &Tree) {
    for number in 0..8 {
        let folder = format!("sys/devices/virtual/accel/accel{number}");
        node.values(&folder, &[("fw_version", &"2.5"), ("serial", &number), ("fatal_errors", &0)]);
        node.link(&format!("sys/class/accel/accel{number}"), &folder);
    }
}

/// A plugin folder with one signed bundle of 255 MiB, whose key is trusted under the folder `config`.
pub fn largest_bundle() -> Result<Tree> {
    let (sh, site, binary) = (&Shell::new()?, Tree::default(), binary());
    sh.change_dir(site.root());
    sh.set_var("XDG_CONFIG_HOME", site.path("config"));
    cmd!(sh, "ssh-keygen -q -t ed25519 -N '' -f key").run()?;
    cmd!(sh, "{binary} plugin new acme --kind manifest").ignore_stderr().run()?;
    site.bytes("acme/data/large", vec![1; 255 << 20]);
    cmd!(sh, "{binary} bundle pack acme --key key --output acme.bundle").run()?;
    cmd!(sh, "{binary} bundle trust acme key.pub").ignore_stdout().run()?;
    Ok(site)
}
