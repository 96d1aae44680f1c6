//! `simulate --compare`.

use serde_json::json;

use super::{call, place};

const MODEL: &str = "type P = struct { x: real; on: bool };
node top(n: int; f: float32) returns (N: int; p: P; g: float32; late: int);
let assert n < 100; N = n + 1; p = P { x = real n / 3.0; on = n > 1 }; g = f; late = pre n;
    check n <> 2; tel";

#[test]
fn outputs_are_compared_where_both_sides_have_a_value() {
    let place = place("compare", MODEL);
    let traces = [
        ("n,f,N,p.x,p.on\n1,0,2,1/3,0\n2,0,3,2/3,1", "", 0, "6 values compared, 0 differences"),
        (
            "n,f,N\n1,0,2\n2,0,999\n2,0,5",
            "",
            40,
            "N at step 1: the model has 3, and the trace has 999",
        ),
        ("n;f;P.X\r\n1;0;0,3333\r\n", "", 40, "p.x at step 0: the model has 1/3"),
        ("n;f;P.X\r\n1;0;0,3333\r\n", "--tolerance 1e-4", 0, "1 value compared"),
        ("n,f,p.x\n90,0,30.002", "--tolerance 1e-4", 0, "1 value compared"),
        ("n,f,p.x\n90,0,30.004", "--tolerance 1e-4", 40, "line 2"),
        ("n,f,N\n50,0,52", "--tolerance 1", 40, "has 52"),
        ("n,f,g\n0,0.1,0.100000001\n0,nan,-nan\n0,0,-0.0\n0,inf,inf", "", 0, "4 values compared"),
        ("n,f,g\n0,inf,1e38", "--tolerance 1", 40, "the model has inf"),
        ("n,f,late,N\n5,0,77,\n6,0,5,-", "", 0, "1 of the trace's values are not compared"),
        ("n,f,N\n100,0,101", "", 40, "violated"),
        (r#"[{"n": 3, "f": 0, "p": {"x": 1, "on": false}}]"#, "", 40, "p.on at step 0"),
        ("n,f\n1,0", "", 3, "no column for the outputs `N,p,g,late`"),
        ("n,f,N\n1,0,two", "", 3, "t.csv: line 2: `N`: expected a value of type `int`"),
        ("n,f,N\n1,0,2", "--tolerance=-1", 2, "not negative"),
    ];
    for (trace, flags, code, words) in traces {
        std::fs::write(place.join("t.csv"), trace).unwrap();
        let outcome = call(&place, &format!("simulate --compare m.lus t.csv {flags}"));
        let said = outcome.out + &outcome.err;
        assert!(outcome.code == code && said.contains(words), "{trace}: {}\n{said}", outcome.code);
    }
    std::fs::write(place.join("t.csv"), "n,f,N\n1,0,7").unwrap();
    let first = json!({ "signal": "N", "step": 0, "model": "2", "trace": "7" });
    assert_eq!(
        call(&place, "simulate --compare m.lus t.csv --json").json()["comparison"]["first"],
        first
    );
    assert_eq!(call(&place, "simulate m.lus t.csv").code, 0);
}
