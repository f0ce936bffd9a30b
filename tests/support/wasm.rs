//! Plugins written in the WebAssembly text format, so that testing the sandbox needs no Wasm toolchain.

use std::process::Command;

use rig::Tree;
use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::Resolve;

use super::probe_host;

pub const TEXT: &str =
    r#"(import "probe-host:api/output@1.0.0" "text" (func $text (param i32 i32)))"#;
pub const DATA: &str =
    r#"(import "probe-host:api/output@1.0.0" "data" (func $data (param i32 i32)))"#;
pub const NOTE: &str = r#"(import "probe-host:api/log@1.0.0" "note" (func $note (param i32 i32)))"#;

/// Ours, with a little of WASI. A component imports only what its module does.
const WORLDS: &str = "package tests:plugins;
    package wasi:io@0.2.0 { interface poll { resource pollable; } }
    package wasi:random@0.2.0 { interface random { get-random-bytes: func(len: u64) -> list<u8>; } }
    package wasi:clocks@0.2.0 {
        interface monotonic-clock {
            use wasi:io/poll@0.2.0.{pollable};
            subscribe-duration: func(when: u64) -> pollable;
        }
    }
    world formatter { include probe-host:api/formatter@1.0.0; }
    world report {
        include probe-host:api/report@1.0.0;
        import wasi:clocks/monotonic-clock@0.2.0;
        import wasi:random/random@0.2.0;
    }";

pub const ASK_SYSTEM: &str = r#"(import "probe-host:api/system@1.0.0" "objects" (func $ask (param i32 i32 i32 i32 i32 i32)))"#;

/// Where a plugin's `string` is in its memory.
pub const STRING_AT: usize = 1024;

/// A report. In `body`, `STRING` stands for the address and length of `string`.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub name: &'a str,
    pub summary: &'a str,
    /// More TOML for the manifest.
    pub manifest: &'a str,
    pub imports: &'a [&'a str],
    pub string: &'a str,
    pub body: &'a str,
    pub functions: &'a str,
}

impl Default for Report<'_> {
    fn default() -> Self {
        Self {
            name: "demo",
            summary: "A demonstration",
            manifest: "",
            imports: &[TEXT],
            string: "hello\n",
            body: "(call $text STRING)",
            functions: "",
        }
    }
}

impl Report<'_> {
    pub fn build(self) -> Vec<u8> {
        let Self { name, summary, manifest, imports, string, body, functions } = self;
        let body = body
            .replace("STRING", &format!("(i32.const {STRING_AT}) (i32.const {})", string.len()));
        // The zeros at address 0 read as `ok(0)`.
        let run = format!(
            r#"(func (export "probe-host:api/reporter@1.0.0#run") (result i32) {body} (i32.const 0))"#
        );
        let manifest = format!("{}{manifest}", manifest_head(name, "report", summary));
        component("report", &manifest, &imports.concat(), &format!("{run} {functions}"), string)
    }

    /// Installs it in a folder of its own, and gives the command that runs it.
    pub fn install(self) -> (Tree, Command) {
        install(&self.build(), &format!("run {}", self.name))
    }
}

/// A formatter named `demo`, whose `body` finds the document's address and length in locals 0 and 1.
pub fn formatter(body: &str) -> Vec<u8> {
    let render = format!(
        r#"(func (export "probe-host:api/renderer@1.0.0#render") (param i32 i32) (result i32) {body} (i32.const 0))"#
    );
    component("formatter", &manifest_head("demo", "formatter", "A demonstration"), "", &render, "")
}

/// A component that is only a manifest and `contents`, for what the WIT package cannot express.
pub fn hollow(kind: &str, contents: &str) -> Vec<u8> {
    let manifest = escaped(&manifest_head("demo", kind, "A demonstration"));
    wat::parse_str(format!(
        r#"(component {contents} (@custom "probe-host.manifest" "{manifest}"))"#
    ))
    .unwrap()
}

pub fn install(wasm: &[u8], arguments: &str) -> (Tree, Command) {
    let folder = Tree::default();
    folder.bytes("demo.wasm", wasm);
    let mut command = probe_host(arguments);
    command.arg("--plugin-dir").arg(folder.root());
    (folder, command)
}

fn manifest_head(name: &str, kind: &str, summary: &str) -> String {
    format!(
        "name = '{name}'\nversion = '0.1'\nvendor = 'tests'\nkind = '{kind}'\nsummary = \"{summary}\"\n"
    )
}

fn component(world: &str, manifest: &str, imports: &str, functions: &str, string: &str) -> Vec<u8> {
    let (manifest, string) = (escaped(manifest), escaped(string));
    let mut module = wat::parse_str(format!(
        r#"(module {imports}
            (memory (export "memory") 64)
            (data (i32.const {STRING_AT}) "{string}")
            (global $heap (mut i32) (i32.const 65536))
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
                (global.get $heap)
                (global.set $heap (i32.and (i32.const -8)
                    (i32.add (global.get $heap) (i32.add (local.get 3) (i32.const 8))))))
            {functions}
            (@custom "probe-host.manifest" "{manifest}"))"#
    ))
    .unwrap();
    let mut resolve = Resolve::new();
    resolve.push_dir(rig::root().join("wit")).unwrap();
    let package = resolve.push_str("worlds.wit", WORLDS).unwrap();
    let world = resolve.select_world(&[package], Some(world)).unwrap();
    wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)
        .unwrap();
    ComponentEncoder::default().module(&module).unwrap().validate(true).encode().unwrap()
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("\\{byte:02x}")).collect()
}

pub const FINDING: &str = r#"(import "probe-host:api/output@1.0.0" "add-finding"
    (func $finding (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))"#;

/// Code that puts a text into memory at this address, and leaves its address and length.
pub fn text_at(address: usize, text: &str) -> String {
    let store = |(offset, byte)| {
        format!("(i32.store8 (i32.const {}) (i32.const {byte}))", address + offset)
    };
    let stores = String::from_iter(text.bytes().enumerate().map(store));
    format!("{stores} (i32.const {address}) (i32.const {})", text.len())
}

/// Code that makes a finding, with at most one PCI address. `observed` is code too.
pub fn finding(check: &str, status: &str, address: Option<&str>, observed: &str) -> String {
    let status =
        ["ok", "warn", "fail", "unknown", "skip"].iter().position(|it| *it == status).unwrap();
    let (check, subject, count) =
        (text_at(2048, check), text_at(2200, "card"), address.iter().count());
    format!(
        "{} (drop) (drop) (i64.store (i32.const 2400) (i64.const 0x0000000c00000900))
        {check} (i32.const {status}) {subject} (i32.const 2400) (i32.const {count}) {observed}
        {} (call $finding)",
        text_at(0x900, address.unwrap_or_default()),
        "(i32.const 0)".repeat(4)
    )
}

/// The manifest's lines for checks of these names.
pub fn checks(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("[[checks]]\nname = '{name}'\nrule = 'the rule of {name}'\n"))
        .collect()
}
