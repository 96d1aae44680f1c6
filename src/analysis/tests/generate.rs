//! Random well-typed Lustre programs, as text.

use crate::random::Random;

#[derive(Clone, Copy, PartialEq)]
enum Ty {
    Bool,
    Int,
    Enum,
    Real,
    Signed,
    Unsigned,
    Record,
    Array,
    Tuple,
}

use Ty::*;

const ALL: [Ty; 12] =
    [Bool, Int, Enum, Bool, Int, Bool, Real, Signed, Unsigned, Record, Array, Tuple];

const PRELUDE: &str = "
type Colour = enum { Red, Green, Blue };
type Pair = struct { n: int; w: sint<5>; a: int^3 };
const free: int;
function imported opaque_f(x: int) returns (y: int);
node imported sensor(x: int) returns (y: int); con assume x > -2; guarantee y >= x - 2; noc
node delay<T>(x: T) returns (y: T); let y = x -> pre x; tel
function twice(x: int) returns (y: int); let y = 2 * x; tel
function half(x: int) returns (y: subrange [-1, 1] of int); con assume x <> 1; noc let y = x div 2; tel
contract Grows(x: int) returns (y: int);
let var top: int = x -> pre y; mode up (require x > top; ensure y > top;); weakly assume x < 4; tel
opaque node filter(x: int) returns (y: int); con import Grows(x) returns (y); noc let y = x; tel
";

impl Ty {
    fn name(self) -> &'static str {
        ["bool", "int", "Colour", "real", "sint<5>", "uint<5>", "Pair", "int^3", "[bool, int]"]
            [self as usize]
    }

    fn constants(self) -> &'static [&'static str] {
        match self {
            Bool => &["true", "false"],
            Int => &["0", "1", "2", "3"],
            Enum => &["Red", "Green", "Blue"],
            Real => &["0.0", "0.5", "(-1.25)", "3.0"],
            Signed => &["(sint@<5> -16)", "(sint@<5> -1)", "(sint@<5> 0)", "(sint@<5> 7)"],
            Unsigned => &["(uint@<5> 31)", "(uint@<5> 0)", "(uint@<5> 2)"],
            Record => &["Pair { w = sint@<5> 1; a = 0^3; n = 2 }"],
            Array => &["[1, 2, 3]"],
            Tuple => &["'(true, 1)"],
        }
    }

    /// Templates that keep a program finite. `$` and a letter is an operand of that type.
    fn finite_forms(self) -> &'static [&'static str] {
        match self {
            Bool => &[
                "not $B",
                "$B and $B",
                "$B or $B or $B",
                "$B xor $B",
                "$B => $B",
                "$I < $I",
                "$I = $I",
                "$E <> $E",
                "#($B, $B, $B)",
            ],
            Int => &["($I + $I) mod 4", "($I - 1) mod 4", "$I div 2"],
            _ => &[],
        }
    }

    fn other_forms(self) -> &'static [&'static str] {
        match self {
            Bool => &[
                "$R <= $R",
                "$S < $S",
                "$S >= $S",
                "$U > $U",
                "$P = $P",
                "$A <> $A",
                "$T[0]",
                "($I, $B) = ($I, $B)",
                "$B and then b",
                "$B or else b",
                "$B ==> twice(i) > 1",
                "forall (k: subrange [0, 2] of int) $A[k] >= $I",
                "exists (k: int) twice(k) = $I",
                "forall (k: real) k > $R => k > $R",
                "exists (k: Colour; j: bool) j and k = $E",
                "forall (k: int) k >= 0 and k < 3 => pre $A[k] < 2",
            ],
            Int => &[
                "$I + $I - $I",
                "-$I",
                "$I * $I mod 7",
                "$I div $I",
                "$I mod $I",
                "int $R",
                "int $S",
                "int $U",
                "$A[$I]",
                "$P.n",
                "$P.a[1]",
                "$T[1]",
                "free",
                "opaque_f($I)",
                "sensor($I)",
                "filter($I)",
                "half($I)",
                "any { k: int | k <> 1 }",
                "choose { k: int | k <= i + 2 }",
                "when $B then twice(i) else 1",
                "($I : subrange [0, 2] of int)",
            ],
            Real => &["$R + $R", "$R * 0.5", "$R / $R", "real $I", "real $S", "-$R"],
            Signed => &[
                "$S + $S - $S",
                "$S * $S",
                "$S div $S",
                "$S mod $S",
                "-$S",
                "!$S",
                "$S && $S",
                "$S rsh $U",
                "$S lsh $U",
                "sint@<5> $I",
                "sint@<5> $U",
                "sint@<5> $R",
                "sint@<5> ((int8 $S) * (int8 9) rsh (uint8 2))",
                "$P.w",
                "$S[2:1] ++ $S[4:2]",
            ],
            Unsigned => &[
                "$U - $U",
                "$U div $U",
                "$U mod $U",
                "$U || $U",
                "$U rsh $U",
                "uint@<5> $S",
                "($U ++ $U)[7:3]",
            ],
            Record => &["Pair { n = $I; w = $S; a = $A }", "$P[w := $S]", "($P with .a[$I] = $I)"],
            Array => {
                &["[$I, $I, $I]", "$I^3", "$A[$I := $I]", "$A[1..2] | [$I]", "$A[2..0]", "$P.a"]
            }
            Tuple => &["'($B, $I)", "$T[1 := $I]"],
            Enum => &["any@<Colour>"],
        }
    }
}

/// Templates for every type, where `$X` is an operand of that type.
const GENERIC_FORMS: [&str; 11] = [
    "if $B then $X else $X",
    "$X -> $X",
    "$X -> pre $Y",
    "$X -> pre $Y",
    "$X fby $Y",
    "delay($X)",
    "condact($B, delay($X), $X)",
    "(restart delay every $B)($X)",
    "merge(b; (activate delay every b restart every $B)($X); $X when not b)",
    "merge e (Red -> $X) (Green -> delay($X)) (Blue -> $X when Blue(e))",
    "$X -> fby($Y; 2; $X)",
];
/// These leave a first value arbitrary, so finite programs do without them.
const OPEN_FORMS: [&str; 2] = ["pre $Y", "current (delay($X when b) -> pre ($X when b))"];

pub struct Generator {
    random: Random,
    is_finite: bool,
    /// The current node's variables. The first `defined` can be read without a delay.
    variables: Vec<(String, Ty)>,
    defined: usize,
    /// The result types of the nodes so far.
    nodes: Vec<Ty>,
}

impl Generator {
    /// A program that may use any construct, with checks that observe every variable.
    pub fn whole_language(seed: u64) -> String {
        Generator::new(seed, false).program()
    }

    /// A program with few states and inputs, and one check.
    pub fn finite_state(seed: u64) -> String {
        Generator::new(seed, true).program()
    }

    fn new(seed: u64, is_finite: bool) -> Self {
        Generator {
            random: Random::new(seed),
            is_finite,
            variables: Vec::new(),
            defined: 0,
            nodes: Vec::new(),
        }
    }

    fn ty(&mut self) -> Ty {
        *self.random.pick(if self.is_finite { &ALL[..5] } else { &ALL })
    }

    fn program(&mut self) -> String {
        let count = if self.is_finite { 1 + self.random.below(2) } else { 3 };
        let nodes: String = (1..=count).map(|number| self.node(number == count)).collect();
        format!("{PRELUDE}{nodes}")
    }

    fn node(&mut self, is_main: bool) -> String {
        self.variables = vec![("b".into(), Bool), ("e".into(), Enum)];
        self.variables.extend((!self.is_finite).then(|| ("i".into(), Int)));
        let inputs = self.variables.len();
        for number in 0..if self.is_finite { 3 } else { 4 } {
            let ty = self.ty();
            self.variables.push((format!("v{number}"), ty));
        }
        let mut body = String::from(if is_main { "--%MAIN;\n" } else { "" });
        for position in inputs..self.variables.len() {
            self.defined = position;
            body += &self.definition();
        }
        self.defined = self.variables.len();
        if is_main {
            body += &self.claims();
        }
        let contract = self.contract(inputs, is_main);
        let declare = |list: &[(String, Ty)]| -> String {
            list.iter().map(|(name, ty)| format!("{name}: {}; ", ty.name())).collect()
        };
        let (inputs, rest) = self.variables.split_at(inputs);
        let (locals, output) = rest.split_at(rest.len() - 1);
        let [inputs, outputs, locals] = [inputs, output, locals].map(declare);
        self.nodes.push(output[0].1);
        format!(
            "node n{}({inputs}) returns ({outputs});\n{contract}var {locals}\nlet\n{body}tel\n",
            self.nodes.len()
        )
    }

    /// A contract over the node's inputs and its output.
    fn contract(&mut self, inputs: usize, is_main: bool) -> String {
        if self.is_finite || self.random.chance(50) {
            return String::new();
        }
        let all = self.variables.clone();
        self.variables.drain(inputs..all.len() - 1);
        self.defined = self.variables.len();
        let modes =
            if is_main { "" } else { "mode m (require $B; ensure $B;); guarantee ::m or $B;" };
        let template = format!(
            "con var g: subrange [0, 2] of int = $I; assume $B or $B or $B; guarantee g < $I; {modes}
             import Grows($I) returns (g); noc\n"
        );
        let contract = self.fill(&template, Bool, 1);
        self.variables = all;
        contract
    }

    fn claims(&mut self) -> String {
        let assertion = if self.random.chance(25) {
            self.fill("assert $B or $B;\n", Bool, 1)
        } else {
            String::new()
        };
        if self.is_finite {
            return assertion
                + &self.fill("check $B or $B or (true -> pre (true -> $B));\n", Bool, 1);
        }
        let observe = |(name, ty): &(String, Ty)| {
            let number = match ty {
                Bool => format!("(if {name} then 1 else 0)"),
                Enum => format!("(if {name} = Red then 0 else if {name} = Green then 1 else 2)"),
                Int => name.clone(),
                Real => format!("int (4.0 * {name})"),
                Signed | Unsigned => format!("(int {name})"),
                Record => format!("({name}.n + (int {name}.w) + 2 * {name}.a[2])"),
                Array => format!("({name}[0] + 2 * {name}[1] - {name}[2])"),
                Tuple => format!("({name}[1] + (if {name}[0] then 1 else 0))"),
            };
            format!("check {number} mod 2 = 0; check {number} mod 3 = 0; check {number} > 1;\n")
        };
        let observers: String = self.variables.iter().map(observe).collect();
        let others = "check $B provided $B; check reachable $B from 2 within 5;\n";
        assertion + &observers + &self.fill(others, Bool, 1)
    }

    /// Statements that define the next variable, which the templates call `%v`.
    fn definition(&mut self) -> String {
        let (name, ty) = self.variables[self.defined].clone();
        let template = match self.random.below(8) {
            0 => "if $B then %v = $X; elsif $B then %v = $X; else %v = $X; fi\n",
            1 => "frame (%v) %v = $X; let if $B then %v = $X; fi tel\n",
            2 => {
                "automaton state A: unless $B resume B let %v = $X; tel until $B restart A
                  state B: let automaton state C: let %v = $X; tel until $B resume D
                                         state D: let %v = $X; tel tel
                           until if $B restart B elsif $B resume A end;\n"
            }
            4 if ty == Int && !self.is_finite => {
                "cond | $B: %v = half(i); | b: when i > 0 then %v = i; else %v = half(-i); end
                 otherwise: %v = 1; end\n"
            }
            3 if ty == Array => {
                "%v[k] = if k = 0 then $I else %v[k - 1] + (0 -> pre %v[k]) mod 5;\n"
            }
            3 if !self.is_finite => {
                "automaton state A: let %v = $X; tel until $B restart B
                                     state B: unless $B restart A let %v = last %v; tel\n"
            }
            _ => "%v = $X;\n",
        };
        let depth = if self.is_finite && template.len() > 10 { 1 } else { 2 };
        self.fill(&template.replace("%v", &name), ty, depth)
    }

    /// Replaces each `$` and its letter by an operand. `$Y` is like `$X`, but under a delay.
    fn fill(&mut self, template: &str, own: Ty, depth: usize) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            let ty = "BIERSUPAT".find(letter).map_or(own, |at| {
                [Bool, Int, Enum, Real, Signed, Unsigned, Record, Array, Tuple][at]
            });
            let defined = self.defined;
            if letter == "Y" {
                self.defined = self.variables.len();
            }
            text += &self.expr(ty, depth);
            text += rest;
            self.defined = defined;
        }
        text
    }

    fn expr(&mut self, ty: Ty, depth: usize) -> String {
        if depth == 0 || self.random.chance(15) {
            let readable: Vec<_> =
                self.variables[..self.defined].iter().filter(|v| v.1 == ty).collect();
            return match readable.is_empty() || self.random.chance(20) {
                true => (*self.random.pick(ty.constants())).to_owned(),
                false => self.random.pick(&readable).0.clone(),
            };
        }
        let arguments = if self.is_finite { "$B, $E" } else { "$B, $E, $I" };
        let mut forms: Vec<String> = Vec::new();
        for (number, _) in (1..).zip(&self.nodes).filter(|node| *node.1 == ty) {
            forms.push(format!("condact($B, n{number}({arguments}), $X)"));
            forms.push(format!("(restart n{number} every $B)({arguments})"));
        }
        let generic = &GENERIC_FORMS[..if self.is_finite { 8 } else { GENERIC_FORMS.len() }];
        let (other, open) =
            if self.is_finite { (&[][..], &[][..]) } else { (ty.other_forms(), &OPEN_FORMS[..]) };
        forms.extend(
            [generic, ty.finite_forms(), other, open].concat().into_iter().map(String::from),
        );
        let form = self.random.pick(&forms).clone();
        format!("({})", self.fill(&form, ty, depth - 1))
    }
}
