//! What the cases of `tests/explain/insight.lus` cannot say: that printed Lustre can be pasted, the
//! cache, the page, and the end of the language server. `tests/editor` has that server's other tests.

mod cache;

use std::fs;

use serde_json::{Value, json};

use super::{folder, items, run, run_in, scratch};

const PUMPS: &str = "type Mode = enum { Off, Slow, Fast };
node count(tick: bool) returns (n: int); var m: int;
let m = 0 -> if tick then pre m + 2 else pre m; n = m + 1; tel
node pumps(a, b: bool; gain: real) returns (mode: Mode; x, y: int; r: real);
let
  mode = Off -> if a and pre mode = Off then Slow else if b and pre mode = Slow then Fast else pre mode;
  x = 0 -> if a then pre x + 1 else pre x;
  y = 0 -> if a then pre y + 3 else pre y;
  r = 0.0 -> pre r / 3.0 + (if gain > 0.0 then 1.0 else 0.0);
  check x = 5 => y = 15;
  check mode = Fast => x > 0;
  check count(b) <> 10;
  -- here
tel";

fn verdicts(report: &Value) -> Vec<&str> {
    items(&report["properties"]).iter().map(|own| own["verdict"].as_str().unwrap()).collect()
}

#[test]
fn pasted_invariants_are_valid() {
    for dialect in ["kind2", "jkind"] {
        let flags = ["check", "-", "--dialect", dialect, "--jobs=1"];
        let said = run(&[&flags[..], &["--invariants"]].concat(), PUMPS).out;
        let block = said.lines().skip_while(|line| !line.starts_with("-- Invariants of pumps"));
        let block: Vec<&str> = block.take_while(|line| !line.is_empty()).collect();
        let statements = block.iter().filter(|line| line.ends_with(';')).count();
        assert!(statements >= 4 && block.contains(&"-- The proofs use:"), "{said}");
        let pasted = PUMPS.replace("-- here", &block.join("\n"));
        let report = run(&[&flags[..], &["--json"]].concat(), &pasted).json();
        assert_eq!(verdicts(&report), vec!["valid"; 3 + statements], "{pasted}");
    }
}

#[test]
fn pasted_assumptions_repair_and_leave_runs() {
    let model = "node m(add, take: int; reset: bool) returns (stock: int);
        let stock = if reset then 0 else (0 -> pre stock) + add - take; check stock >= 0;
        check reachable stock > 3; -- here\ntel";
    let report = run(&["assume", "-", "--json", "--jobs=1"], model).json();
    let proposals = items(&report["assumptions"][0]["proposals"]);
    assert_eq!(proposals.len(), 2, "{report}");
    for proposal in proposals {
        let pasted = model.replace("-- here", proposal["statement"].as_str().unwrap());
        let outcome = run(&["check", "-", "--json"], &pasted);
        assert_eq!(verdicts(&outcome.json()), ["valid", "reachable"], "{pasted}");
    }
}

#[test]
fn a_certificate_says_which_constants_were_set() {
    let model = "const top = 9; node n() returns (); let check top < 5; tel";
    let home = scratch("constants");
    let certified = run_in(&home, &["check", "-", "--const", "top=4", "--certificate=c"], model);
    assert_eq!(certified.code, 0);
    let verify = |flags: &[&str]| run_in(&home, &[&["verify", "c", "-"], flags].concat(), model);
    let plain = verify(&[]);
    assert!(plain.code == 0 && plain.out.contains("--const top=4"), "{}{}", plain.out, plain.err);
    assert_eq!(verify(&["--exact-reading", "--const=top=4"]).code, 0);
    assert_ne!(verify(&["--exact-reading"]).code, 0);
    assert_ne!(verify(&["--const=top=3"]).code, 0);
}

#[test]
fn the_page_says_where_it_comes_from_and_why() {
    let model = "node f(i: int) returns (o: int); (*@contract guarantee o >= 0; *) let o = i; tel
        node m(i: int) returns (x: int); let x = 0 -> pre x + 2;
        check \"<odd>\" x <> 101; check f(i) >= 0; tel";
    let home = scratch("provenance");
    let flags = ["--compositional", "--engine=kind", "--timeout=0.3", "--explain-time=30"];
    let files = ["check", "-", "--html", "a <b>.html", "--certificate=c"];
    assert_eq!(run_in(&home, &[&files[..], &flags].concat(), model).code, 30);
    let page = fs::read_to_string(home.join("a <b>.html")).unwrap();
    let hash = page.split("SHA-256 of the model<dd><code>").nth(1).unwrap()[..64].to_owned();
    let certificate = fs::read_to_string(home.join("c/certificate.json")).unwrap();
    assert!(certificate.contains(&hash));
    let parts = [
        "lustrate check - --html &apos;a &lt;b&gt;.html&apos;",
        concat!("lustrate ", env!("CARGO_PKG_VERSION")),
        "Contracts left unproved<dd><code>f<",
        "<mark>99</mark>",
        "<h2>Invariants</h2>",
        "check x &gt;= 0;",
    ];
    parts.iter().for_each(|part| assert!(page.contains(part), "{part} in {page}"));
    ["<script", "0 found", "Validity cores", "<odd>"]
        .iter()
        .for_each(|part| assert!(!page.contains(part), "{part}"));
}

/// The tutorial's own text is run, so that it cannot go stale.
#[test]
fn the_tutorial_takes_an_unknown_to_a_proof() {
    let manual = fs::read_to_string(folder("docs/tutorial.md")).unwrap().replace('\r', "");
    let section =
        manual.split("\n## ").find(|own| own.contains("From `unknown` to a proof")).unwrap();
    let mut blocks =
        section.split("```lustre\n").skip(1).map(|own| own.split("```").next().unwrap());
    let (model, lemma) = (blocks.next().unwrap(), blocks.next().unwrap());
    let flags = ["check", "-", "--json", "--timeout=0.5", "--explain-time=30"];
    let report = run(&flags, model).json();
    assert_eq!(verdicts(&report), ["unknown"]);
    assert_eq!(report["properties"][0]["obstacle"]["induction"]["steps"], 2, "{report}");
    assert_eq!(run(&["check", "-"], model.replace("\ntel", &format!("\n{lemma}tel"))).code, 0);
}

#[test]
fn the_language_server_goes_on_after_a_bad_message_and_ends_as_it_is_told() {
    let framed = |body: String| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let request = |id: u32, method: &str| {
        framed(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {}}).to_string())
    };
    let half_a_pair = framed(r#"{"jsonrpc":"2.0","method":"x","params":{"text":"\ud83d"}}"#.into());
    let exit = framed(json!({"jsonrpc": "2.0", "method": "exit"}).to_string());
    let opening = request(1, "shutdown") + &request(2, "initialize") + &half_a_pair;
    let opening = opening + &request(3, "textDocument/hover") + &request(4, "unheard/of");
    let outcome = run(&["lsp"], opening.clone() + &request(5, "shutdown") + &exit);
    let bodies = outcome.out.split("Content-Length").filter_map(|own| own.split_once("\r\n\r\n"));
    let answers: Vec<Value> = bodies.map(|own| serde_json::from_str(own.1).unwrap()).collect();
    let codes: Value = answers.iter().map(|own| own["error"]["code"].clone()).collect();
    assert_eq!((outcome.code, codes), (0, json!([-32002, null, null, -32602, -32601, null])));
    assert_eq!(answers[2]["method"], "window/showMessage");
    assert_eq!(run(&["lsp"], opening).code, 1);
}
