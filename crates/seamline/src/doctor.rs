//! Says which tools were found, and how to get the rest.

use std::process::Command;

use ir::Diagnostic;
use serde_json::{Value, json};

use crate::output::{COULD_NOT_RUN, print};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

struct Tool {
    name: &'static str,
    purpose: &'static str,
    /// The path and version of each that was found, the one in use first.
    found: Vec<(String, String)>,
    install: &'static str,
}

pub fn examine(format: Format) -> Result<u8, Diagnostic> {
    let listed = |compilers: Vec<front::Compiler>| {
        compilers.into_iter().map(|one| (one.path.display().to_string(), one.version)).collect()
    };
    let rust = front::rust_compilers();
    let rust_tool = |name: &str| rust.iter().filter(|tool| tool.version.starts_with(name)).cloned().collect();
    let tools = [
        Tool {
            name: "clang",
            purpose: "compiles C",
            found: listed(front::compilers()),
            install: "sudo apt-get install clang, or name one in SEAMLINE_CLANG",
        },
        Tool {
            name: "rustc",
            purpose: "compiles Rust",
            found: listed(rust_tool("rustc")),
            install: "install Rust with rustup",
        },
        Tool {
            name: "cargo",
            purpose: "builds crates",
            found: listed(rust_tool("cargo")),
            install: "install Rust with rustup",
        },
        Tool {
            name: "solver",
            purpose: "z3, Bitwuzla or cvc5: optional, and lets `cover` settle more",
            found: solver(),
            install: "sudo apt-get install z3",
        },
    ];
    let cache = front::cache_folder().map(|folder| folder.display().to_string());
    print(&match format {
        Format::Json => format!(
            "{:#}\n",
            json!({"schema": report::SCHEMA, "tools": tools.iter().map(to_json).collect::<Value>(), "cache": cache})
        ),
        Format::Text => {
            let cache = cache.unwrap_or_else(|| "none; name a folder in SEAMLINE_CACHE".to_owned());
            format!("{}cache: {cache}\n", tools.iter().map(to_text).collect::<String>())
        }
    })?;
    Ok(if tools[..2].iter().all(|compiler| compiler.found.is_empty()) { COULD_NOT_RUN } else { 0 })
}

fn solver() -> Vec<(String, String)> {
    let Some(smt) = solve::smt::Smt::find() else { return Vec::new() };
    let program =
        std::env::var("SEAMLINE_SOLVER").ok().filter(|name| !name.is_empty()).unwrap_or(smt.name().to_owned());
    let output = Command::new(&program).arg("--version").output().ok();
    let version = output.and_then(|output| Some(String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned()));
    vec![(program, version.unwrap_or_default())]
}

fn to_text(tool: &Tool) -> String {
    let mut text = format!("{} ({})\n", tool.name, tool.purpose);
    for (index, (path, version)) in tool.found.iter().enumerate() {
        text += &format!("  {} {path}: {version}\n", if index == 0 { "using" } else { "also " });
    }
    if tool.found.is_empty() {
        text += &format!("  not found; to get it: {}\n", tool.install);
    }
    text
}

fn to_json(tool: &Tool) -> Value {
    let found: Value = tool.found.iter().map(|(path, version)| json!({"path": path, "version": version})).collect();
    json!({"name": tool.name, "purpose": tool.purpose, "found": found, "install": tool.install})
}
