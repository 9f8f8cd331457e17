use std::path::Path;

use serde_json::Value;

use crate::tool::*;

const CONFIG: &str = r#"
version = 1
paths = ["src"]
flags = ["-Iinclude", "-DSCALE=2"]
exclude = ["*_init"]
runs = 3000

[function.root]
contract = '''
    requires 0 <= x <= 4;
    ensures \result <= 3;
'''

[function."r*"]
runs = 150
"#;

fn project(config: &str) -> tempfile::TempDir {
    let source = "#include <math.h>\n#include \"gain.h\"\ndouble root(double x) { return SCALE * sqrt(x); }\n\
                  int board_init(int n) { return 1 / n; }\nint same(int n) { return GAIN * n; }\n";
    folder_with(&[
        ("seamline.toml", config),
        ("src/a.c", source),
        ("include/gain.h", "#define GAIN 1\n"),
        ("other/b.c", "#error"),
    ])
}

fn summary(folder: &Path, arguments: &[&str]) -> Vec<(String, u64, usize)> {
    let row = |f: &Value| (f["name"].as_str().unwrap().to_owned(), f["runs"].as_u64().unwrap(), findings(f).len());
    functions(folder, arguments).iter().map(row).collect()
}

#[test]
fn the_file_gives_paths_flags_functions_contracts_and_budgets_from_any_subfolder() {
    let project = project(CONFIG);
    let rows = summary(&project.path().join("other"), &["check"]);
    assert!(
        matches!(&rows[..], [(root, 1..=150, 1), (same, 151..=3000, 0)] if root == "root" && same == "same"),
        "{rows:?}"
    );
    let functions = functions(project.path(), &["check", "src/a.c"]);
    let broken = &findings(&functions[0])[0];
    assert_eq!(
        (broken["file"].as_str(), broken["line"].as_u64(), broken["column"].as_u64()),
        (Some("seamline.toml"), Some(11), Some(13))
    );
    assert_replays(project.path(), broken);
}

#[test]
fn the_command_line_wins() {
    let rows = summary(project(CONFIG).path(), &["check", "-f", "board_init", "-f", "roo*", "--runs", "100"]);
    assert!(matches!(rows[..], [(_, ..=100, 1), (_, ..=100, 1)]), "{rows:?}");
}

#[test]
fn the_file_reads_alike_however_it_was_saved() {
    let (project, text) = (project(CONFIG), format!("# Température{CONFIG}").replace('\n', "\r\n"));
    let expected = summary(project.path(), &["check"]);
    let utf_16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), text.chars().map(|c| c as u8).collect(), utf_16] {
        std::fs::write(project.path().join("seamline.toml"), bytes).unwrap();
        assert_eq!(summary(project.path(), &["check"]), expected);
    }
}

#[test]
fn a_mistake_is_shown_with_its_line_and_what_to_do() {
    for (from, to, line, words) in [
        ("exclude", "exlcude", 5, "did you mean `exclude`?"),
        ("contract", "contarct", 9, "did you mean `contract`?"),
        ("function.root", "function.rot", 8, "did you mean `root`?"),
        ("version = 1", "version = 2\nnovelty = 1", 2, "upgrade"),
        ("runs = 3000", "time = -1", 6, "positive"),
        ("runs = 3000", "runs = 'many'", 6, "expected"),
        ("\"src\"", "\"source\"", 3, "does not exist"),
        ("'''", "\"\"\"", 9, "single quotes"),
        ("x <= 4", "y <= 4", 10, "`y`"),
    ] {
        let done = run(project(&CONFIG.replace(from, to)).path(), &["check"]);
        assert!(
            done.status == 2 && done.err.contains(&format!("seamline.toml:{line}:")) && done.err.contains(words),
            "{to}: {}",
            done.err
        );
    }
}
