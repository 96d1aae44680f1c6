//! Holds the layout that `docs/architecture.md` states: a folder imports only from rows above its
//! own, and only `cli` does input and output.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The modules in each row of the manual's table, from the top.
fn rows() -> Vec<Vec<String>> {
    let manual = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = manual.lines().filter(|line| line.starts_with("| `src/"));
    let modules = |line: &str| {
        let names = line.split('|').nth(1).unwrap().split('`');
        let names = names.filter_map(|name| name.strip_prefix("src/"));
        names.map(|name| name.trim_end_matches(".rs").to_owned()).collect()
    };
    table.map(modules).collect()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|e| e == "rs").then_some(path)),
    }
}

/// Each file of the library that is not a test: its top module, its path and its code.
fn files() -> Vec<(String, PathBuf, String)> {
    let folder = root().join("src");
    let described = sources(folder.clone()).into_iter().filter_map(|path| {
        let relative = path.strip_prefix(&folder).unwrap().with_extension("");
        let parts: Vec<&str> = relative.iter().map(|part| part.to_str().unwrap()).collect();
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| !line.starts_with("mod tests {"));
        let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let is_layered = !["lib", "main"].contains(&parts[0]) && !parts.contains(&"tests");
        is_layered.then(|| (parts[0].to_owned(), path.clone(), code.join("\n")))
    });
    described.collect()
}

#[test]
fn a_folder_imports_only_from_rows_above() {
    let rows = rows();
    let row_of = |module: &str| rows.iter().position(|row| row.iter().any(|name| name == module));
    let mut faults = Vec::new();
    for (module, path, code) in files() {
        let own = row_of(&module).unwrap_or_else(|| panic!("the manual omits `src/{module}`"));
        for rest in code.split("crate::").skip(1) {
            let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            // The shared modules of the top row may use each other.
            if used != module && !row_of(used).is_some_and(|row| row < own || row == 0) {
                faults.push(format!("{} uses `crate::{used}`", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn only_the_command_line_does_input_and_output() {
    let marks = ["std::fs", "stdout()", "stderr()", "stdin()", "println!", "std::env", "std::net"];
    for (_, path, code) in files().into_iter().filter(|file| file.0 != "cli") {
        let mark = marks.iter().find(|mark| code.contains(*mark));
        assert_eq!(mark, None, "{}", path.display());
    }
}

#[test]
fn the_trusted_checker_imports_no_search_no_term_store_and_no_lowering() {
    let allowed =
        ["budget", "cert", "collections", "guard", "ltl", "lustre", "problem", "segments"];
    // Of `term`, only the names of sorts and operators, and plain values.
    let allowed = [&allowed[..], &["term::BitOp", "term;"]].concat();
    for (_, path, code) in files().into_iter().filter(|file| file.0 == "cert") {
        let mut used = code.split("crate::").skip(1);
        assert!(used.all(|rest| allowed.iter().any(|name| rest.starts_with(name))), "{path:?}");
        assert!(!code.contains("TermStore") && !code.contains("term::Term"), "{path:?}");
        assert!(!code.contains("lower(") && !code.contains("Lowered"), "{path:?}");
    }
}

/// The lines of `path` that are neither blank, nor comments, nor tests.
fn lines_of_code(path: &Path) -> usize {
    let name = path.to_str().unwrap();
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests {")).map(str::trim);
    let is_test = name.ends_with("tests.rs") || path.parent().unwrap().ends_with("tests");
    lines.filter(|line| !is_test && !line.is_empty() && !line.starts_with("//")).count()
}

#[test]
fn the_manual_lists_the_whole_checker_and_counts_what_it_lists() {
    let manual = fs::read_to_string(root().join("docs/trust.md")).unwrap();
    let (certified, _) = manual.split_once("## Without a certificate").unwrap();
    let (mut listed, mut faults) = (Vec::new(), Vec::new());
    for row in certified.lines() {
        let [_, _, code, count, _] = row.split('|').collect::<Vec<_>>()[..] else { continue };
        let Ok(stated) = count.trim().replace(',', "").parse::<usize>() else { continue };
        let paths = code.split('`').skip(1).step_by(2).map(|name| root().join("src").join(name));
        let own: Vec<PathBuf> =
            paths.inspect(|path| assert!(path.exists(), "{path:?}")).flat_map(sources).collect();
        let lines: usize = own.iter().map(|path| lines_of_code(path)).sum();
        if lines.abs_diff(stated) > 10 + stated / 20 {
            faults.push(format!("{lines} lines in {row}"));
        }
        listed.extend(own);
    }
    let checker = sources(root().join("src/cert")).into_iter();
    // Scripts are for another solver, and `verify` does not read them.
    let omitted = checker.filter(|path| !listed.contains(path) && !path.ends_with("script.rs"));
    let omitted = omitted.filter(|path| lines_of_code(path) > 0);
    faults.extend(omitted.map(|path| format!("{} is not listed", path.display())));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
