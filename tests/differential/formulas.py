"""Random well-sorted SMT-LIB terms, over the theories that a profile names."""

import random
from dataclasses import dataclass

WORD_OPERATORS = (
    "bvand bvor bvxor bvadd bvadd bvsub bvmul bvudiv bvurem bvsdiv bvsrem bvsmod "
    "bvshl bvlshr bvashr bvnand bvnor bvxnor"
).split()
WORD_PREDICATES = (
    "bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge bvuaddo bvsaddo bvusubo bvssubo bvumulo"
).split()
FLOAT_OPERATORS = (
    ("fp.add", 2), ("fp.add", 2), ("fp.sub", 2), ("fp.mul", 2), ("fp.div", 2), ("fp.fma", 3),
    ("fp.sqrt", 1), ("fp.roundToIntegral", 1),
)
FLOAT_TESTS = "Normal Subnormal Zero Infinite NaN Negative Positive".split()
MODES = ("RNE", "RNA", "RTP", "RTN", "RTZ")


@dataclass(frozen=True)
class Profile:
    """What the formulas of one kind of script may contain."""

    sorts: tuple[str, ...]
    functions: bool = False
    nonlinear: bool = False
    quantifiers: bool = False
    division: bool = True


PROFILES = {
    "bool": Profile(()),
    "lia": Profile(("Int",)),
    "lia-plain": Profile(("Int",), division=False),
    "lra": Profile(("Real",)),
    "lira": Profile(("Int", "Real")),
    "bv": Profile(("Word",)),
    "bv-int": Profile(("Word", "Int")),
    "uf": Profile(("U",), functions=True),
    "uflia": Profile(("Int", "U"), functions=True),
    "uflra": Profile(("Real",), functions=True),
    "ufbv": Profile(("Word", "U"), functions=True),
    "mixed": Profile(("Int", "Real", "Word", "U"), functions=True),
    "fp": Profile(("Float", "Mode")),
    "fp-mixed": Profile(("Float", "Mode", "Word"), functions=True),
    "alia": Profile(("Array", "Int")),
    "abv": Profile(("Array", "Word")),
    "aufbv": Profile(("Array", "Word", "Int"), functions=True),
    "nia": Profile(("Int",), nonlinear=True),
    "nra": Profile(("Real",), nonlinear=True),
    "quantified-lia": Profile(("Int",), quantifiers=True, division=False),
    "quantified-lra": Profile(("Real",), quantifiers=True),
}


class Generator:
    """Declares a few symbols, then draws terms over them."""

    def __init__(self, rng: random.Random, profile: Profile) -> None:
        self.rng = rng
        self.profile = profile
        self.width = rng.choice((1, 2, 3, 4, 4, 5, 8))
        self.magnitude = rng.choice((2, 3, 5, 5, 12))
        self.sorts = ("Bool", *profile.sorts)
        self.format = rng.choice(((3, 3), (3, 4), (4, 3))) if "Float" in self.sorts else (0, 0)
        # Arrays go from the first of these sorts to the last.
        self.parts = [sort for sort in profile.sorts if sort != "Array"]
        most = 4 if profile.sorts else 10
        self.variables = {
            sort: [f"{sort[0].lower()}{i}" for i in range(rng.randint(2, most))]
            for sort in self.sorts
        }
        self.functions = [
            (f"g{i}", rng.choices(self.sorts + profile.sorts * 2, k=rng.randint(1, 2)), result)
            for i, result in enumerate(self.sorts + profile.sorts if profile.functions else ())
        ]

    def spell(self, sort: str) -> str:
        if sort == "Float":
            return "(_ FloatingPoint {} {})".format(*self.format)
        if sort == "Mode":
            return "RoundingMode"
        if sort == "Array":
            return f"(Array {self.spell(self.parts[0])} {self.spell(self.parts[-1])})"
        return f"(_ BitVec {self.width})" if sort == "Word" else sort

    def declarations(self) -> list[str]:
        lines = [
            f"(declare-const {name} {self.spell(sort)})"
            for sort, names in self.variables.items()
            for name in names
        ]
        for name, parameters, result in self.functions:
            domain = " ".join(map(self.spell, parameters))
            lines.append(f"(declare-fun {name} ({domain}) {self.spell(result)})")
        return lines

    def constant(self, sort: str, nonzero: bool = False) -> str:
        rng = self.rng
        if sort == "Word":
            return f"(_ bv{rng.randrange(1 << self.width)} {self.width})"
        if sort == "Mode":
            return rng.choice(MODES)
        if sort == "Float":
            width = sum(self.format)
            return "((_ to_fp {} {}) (_ bv{} {}))".format(*self.format, rng.getrandbits(width), width)
        if sort == "Array":
            return f"((as const {self.spell(sort)}) {self.constant(self.parts[-1])})"
        value = rng.randint(int(nonzero), self.magnitude)
        if not nonzero and rng.random() < 0.01:
            value += 1 << rng.choice((31, 62, 63, 64))
        text = str(value) if sort == "Int" else f"(/ {value}.0 {rng.choice((1, 1, 2, 3))}.0)"
        return f"(- {text})" if rng.random() < 0.4 else text

    def call(self, name: str, sort: str, count: int, depth: int) -> str:
        return f"({name} {' '.join(self.term(sort, depth - 1) for _ in range(count))})"

    def term(self, sort: str, depth: int) -> str:
        rng = self.rng
        if sort == "Bool" and self.profile.sorts and depth >= 0 and rng.random() < 0.8 - depth / 5:
            return self.atom(depth)
        if depth <= 0 or rng.random() < 0.15:
            if sort not in ("Bool", "U") and rng.random() < 0.25:
                return self.constant(sort)
            return rng.choice(self.variables[sort])
        if rng.random() < 0.12:
            branches = " ".join(self.term(sort, depth - 1) for _ in range(2))
            return f"(ite {self.term('Bool', depth - 1)} {branches})"
        if sort == "U" or self.functions and rng.random() < (0.15 if sort == "Bool" else 0.45):
            name, parameters, _ = rng.choice([f for f in self.functions if f[2] == sort])
            return f"({name} {' '.join(self.term(p, depth - 1) for p in parameters)})"
        if sort == "Bool":
            return self.connective(depth)
        if sort == "Mode":
            return self.constant(sort)
        if sort == "Float":
            return self.float(depth)
        if "Array" in self.sorts and (sort == "Array" or sort == self.parts[-1] and rng.random() < 0.6):
            place = f"{self.term('Array', depth - 1)} {self.term(self.parts[0], depth - 1)}"
            if sort != "Array":
                return f"(select {place})"
            return f"(store {place} {self.term(self.parts[-1], depth - 1)})"
        return self.word(depth) if sort == "Word" else self.number(sort, depth)

    def connective(self, depth: int) -> str:
        rng = self.rng
        if self.profile.quantifiers and rng.random() < 0.3:
            sort = rng.choice(self.sorts + self.profile.sorts * 3)
            bound = f"(({rng.choice(self.variables[sort])} {sort}))"
            return f"({rng.choice(('forall', 'exists'))} {bound} {self.term('Bool', depth - 1)})"
        name = rng.choice(("and", "or", "or", "not", "=>", "xor", "="))
        return self.call(name, "Bool", 1 if name == "not" else rng.randint(2, 3), depth)

    def atom(self, depth: int) -> str:
        sort = self.rng.choice(self.profile.sorts)
        names = ["=", "distinct"]
        if sort == "Float":
            if self.rng.random() < 0.3:
                return self.call(f"fp.is{self.rng.choice(FLOAT_TESTS)}", sort, 1, depth + 1)
            names += ["fp.eq", "fp.lt", "fp.leq", "fp.gt", "fp.geq"]
        elif sort not in ("U", "Mode", "Array"):
            names += ["=", *(WORD_PREDICATES if sort == "Word" else ("<", "<=", ">", ">="))]
        name = self.rng.choice(names)
        count = 3 if name[0] != "b" and self.rng.random() < 0.1 else 2
        return self.call(name, sort, count, self.rng.randint(1, min(depth, 2) + 1))

    def number(self, sort: str, depth: int) -> str:
        rng, profile = self.rng, self.profile
        roll = rng.random()
        if roll < 0.2 and profile.nonlinear:
            names = ("div", "mod") if sort == "Int" else ("/",)
            return self.call(rng.choice(("*", "*", "*", "*", *names)), sort, 2, depth)
        if roll < 0.15 and sort == "Int" and "Word" in self.sorts:
            return self.call(rng.choice(("ubv_to_int", "sbv_to_int")), "Word", 1, depth)
        if roll < 0.25 and {"Int", "Real"} <= set(self.sorts):
            name, other = ("to_int", "Real") if sort == "Int" else ("to_real", "Int")
            return self.call(name, other, 1, depth)
        if roll > 0.85 and sort == "Int" and profile.division:
            divisor = self.constant(sort, nonzero=True)
            return f"({rng.choice(('div', 'mod'))} {self.term(sort, depth - 1)} {divisor})"
        if roll > 0.55:
            return f"(* {self.constant(sort, nonzero=True)} {self.term(sort, depth - 1)})"
        return self.call(rng.choice("++-"), sort, rng.randint(2, 3), depth)

    def float(self, depth: int) -> str:
        rng = self.rng
        roll, mode = rng.random(), self.term("Mode", 1) if rng.random() < 0.5 else "RNE"
        if roll < 0.2 and "Word" in self.sorts:
            name = rng.choice(("to_fp", "to_fp_unsigned"))
            return self.call("(_ {} {} {}) {}".format(name, *self.format, mode), "Word", 1, depth)
        if roll > 0.8:
            name, count = rng.choice((("fp.neg", 1), ("fp.abs", 1), ("fp.min", 2), ("fp.max", 2)))
            return self.call(name, "Float", count, depth)
        name, count = rng.choice(FLOAT_OPERATORS)
        return self.call(f"{name} {mode}", "Float", count, depth)

    def word(self, depth: int) -> str:
        rng, width = self.rng, self.width
        roll, shift = rng.random(), rng.randint(0, 3)
        if roll < 0.25 and "Int" in self.sorts:
            return self.call(f"(_ int2bv {width})", "Int", 1, depth)
        if roll > 0.9:
            wider = rng.choice((f"(_ zero_extend {shift})", f"(_ sign_extend {shift})"))
            return f"((_ extract {width + shift - 1} {shift}) {self.call(wider, 'Word', 1, depth)})"
        if roll > 0.85:
            low = rng.randint(0, width)
            name, count = rng.choice((("concat", 2), ("(_ repeat 3)", 1)))
            return f"((_ extract {width + low - 1} {low}) {self.call(name, 'Word', count, depth)})"
        if roll > 0.7:
            names = ("bvnot", "bvneg", f"(_ rotate_left {shift})", f"(_ rotate_right {shift})")
            return self.call(rng.choice(names), "Word", 1, depth)
        return self.call(rng.choice(WORD_OPERATORS), "Word", 2, depth)
