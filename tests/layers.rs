//! Holds the layout that `docs/architecture.md` states: a folder imports only from rows above its
//! own, and only `cli` does input and output. Also holds the checker to what `docs/trust.md` lists.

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

/// The lines of `path` that are neither blank, nor comments, nor tests.
fn lines_of_code(path: &Path) -> usize {
    let name = path.to_str().unwrap();
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests {")).map(str::trim);
    let is_test = name.ends_with("tests.rs") || path.parent().unwrap().ends_with("tests");
    lines.filter(|line| !is_test && !line.is_empty() && !line.starts_with("//")).count()
}

/// A row of the manual's tables of what `verify` trusts.
struct Trusted {
    row: String,
    files: Vec<PathBuf>,
    lines: usize,
}

/// The rows under this heading of `docs/trust.md`.
fn trusted(heading: &str) -> Vec<Trusted> {
    let manual = fs::read_to_string(root().join("docs/trust.md")).unwrap();
    let (_, section) = manual.split_once(&format!("### {heading}\n")).unwrap();
    let row = |row: &str| {
        let [_, _, code, count, _] = row.split('|').collect::<Vec<_>>()[..] else { return None };
        let lines = count.trim().replace(',', "").parse().ok()?;
        let paths = code.split('`').skip(1).step_by(2).map(|name| root().join("src").join(name));
        let files = paths.inspect(|path| assert!(path.exists(), "{path:?}")).flat_map(sources);
        Some(Trusted { row: row.to_owned(), files: files.collect(), lines })
    };
    section.lines().take_while(|line| !line.starts_with('#')).filter_map(row).collect()
}

fn all_trusted() -> Vec<Trusted> {
    ["The checker", "The command", "The front ends"].into_iter().flat_map(trusted).collect()
}

#[test]
fn the_manual_lists_the_whole_checker_and_counts_what_it_lists() {
    let mut faults = Vec::new();
    for Trusted { row, files, lines: stated } in all_trusted() {
        let lines: usize = files.iter().map(|path| lines_of_code(path)).sum();
        if lines.abs_diff(stated) > 10 + stated / 20 {
            faults.push(format!("{lines} lines in {row}"));
        }
    }
    let listed: Vec<PathBuf> =
        trusted("The checker").into_iter().flat_map(|row| row.files).collect();
    let checker = sources(root().join("src/cert")).into_iter();
    // Scripts are for another solver, and `verify` does not read them.
    let omitted = checker.filter(|path| !listed.contains(path) && !path.ends_with("script.rs"));
    let omitted = omitted.filter(|path| lines_of_code(path) > 0);
    faults.extend(omitted.map(|path| format!("{} is not listed", path.display())));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The paths that the tree of a `use` stands for: `a::{self, b::C}` gives `a` and `a::b::C`.
fn expanded(tree: &str) -> Vec<String> {
    let Some((stem, rest)) = tree.split_once('{') else {
        return vec![tree.trim().split(" as ").next().unwrap().to_owned()];
    };
    let mut depth = 0;
    let branches = rest.trim_end().strip_suffix('}').unwrap().split(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    });
    let paths = branches.filter(|branch| !branch.trim().is_empty()).flat_map(expanded);
    paths.map(|path| format!("{}{path}", stem.trim()).replace("::self", "")).collect()
}

/// What `code` imports.
fn uses(code: &str) -> Vec<String> {
    let starts = ["\nuse ", "\npub use ", ") use "].map(|start| code.split(start).skip(1));
    starts
        .into_iter()
        .flatten()
        .flat_map(|rest| expanded(rest.split(';').next().unwrap()))
        .collect()
}

/// The same, and the paths in `code` that start at the root or at an imported module.
fn paths_in(code: &str) -> Vec<String> {
    // To pass a name on is not to use it.
    let lines: Vec<&str> = code.lines().filter(|line| !line.starts_with("pub use ")).collect();
    let code = &lines.join("\n");
    let imported = uses(code);
    let words = code.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    let in_full = |word: &str| {
        let (first, rest) = word.split_once("::").filter(|_| !word.ends_with(':'))?;
        let import = imported.iter().find(|path| path.ends_with(&format!("::{first}")));
        Some(format!("{}::{rest}", import.map_or(first, String::as_str)))
    };
    words.filter_map(in_full).chain(imported.iter().cloned()).collect()
}

/// The file of the module at `place`, which has no extension.
fn file_of(place: &Path) -> Option<PathBuf> {
    [place.with_extension("rs"), place.join("mod.rs")].into_iter().find(|file| file.is_file())
}

/// The file that defines the item at `path`, as the module at `place` sees it. There is none for a
/// module, or for an item of another crate.
fn definition(place: &Path, path: &str) -> Option<PathBuf> {
    let (first, rest) = path.split_once("::").unwrap_or((path, ""));
    match first {
        "" => None,
        "crate" => definition(&root().join("src"), rest),
        "self" => definition(place, rest),
        "super" => definition(place.parent()?, rest),
        _ if first.starts_with(char::is_lowercase) && file_of(&place.join(first)).is_some() => {
            definition(&place.join(first), rest)
        }
        _ => {
            let file = file_of(place)?;
            let imported = uses(&fs::read_to_string(&file).unwrap());
            match imported.iter().find(|own| own.ends_with(&format!("::{first}"))) {
                Some(origin) => definition(place, &format!("{origin}::{rest}")),
                None => Some(file),
            }
        }
    }
}

#[test]
fn the_checker_imports_only_what_the_manual_lists_and_no_arithmetic_from_term() {
    // These only name the sorts and the operators in what the front ends hand over.
    let names = ["Sort", "ArraySorts", "BitOp"].map(|name| format!("crate::term::{name}"));
    let listed: Vec<PathBuf> = all_trusted().into_iter().flat_map(|row| row.files).collect();
    let checker: Vec<PathBuf> =
        trusted("The checker").into_iter().flat_map(|row| row.files).collect();
    let (mut faults, mut followed) = (Vec::new(), 0);
    for (_, file, code) in files().into_iter().filter(|(_, file, _)| checker.contains(file)) {
        let is_folder = file.ends_with("mod.rs");
        let place = if is_folder { file.parent().unwrap().into() } else { file.with_extension("") };
        for path in paths_in(&format!("\n{code}")) {
            let is_allowed = match definition(&place, &path) {
                _ if path.starts_with("varisat") => false,
                _ if path.starts_with("crate::term::") => names.iter().any(|n| path.starts_with(n)),
                Some(origin) => listed.contains(&origin),
                None => continue,
            };
            followed += 1;
            faults.extend((!is_allowed).then(|| format!("{} uses `{path}`", file.display())));
        }
    }
    assert!(followed > 500 && faults.is_empty(), "{followed} paths\n{}", faults.join("\n"));
}
