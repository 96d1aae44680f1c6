//! The solver under Z3's flags.

use super::call;

#[test]
fn z3_takes_the_flags_with_which_other_tools_start_it() {
    let script = "(declare-const x Int)(assert (< 2 x 4))(check-sat)(get-value (x))";
    for line in ["z3 -smt2 -in", "z3 -in -T:60"] {
        let outcome = call(line, script);
        assert_eq!((outcome.code, &outcome.out[..]), (0, "sat\n((x 3))\n"), "{line}");
    }
    assert!(call("z3 -smt2 ../smt/cores.smt2", "").out.contains("unsat"));
    let version = call("z3 -version", "").out;
    assert!(version.starts_with("Z3 version 4.") && version.contains("lustrate"), "{version}");
    for line in ["z3 -dimacs", "z3 -T:soon", "z3 a.smt2 b.smt2", "z3 -in a.smt2"] {
        assert_eq!(call(line, "").code, 2, "{line}");
    }
}
