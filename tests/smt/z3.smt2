; Z3's extensions that Kind 2 and JKind use.
(set-option :produce-unsat-cores true)
(set-option :smt.core.minimize true)
(declare-const x Int) (declare-const y Int)
(declare-const a Bool) (declare-const b Bool) (declare-const c Bool)

; The lightest set of soft assertions is broken, which a greedy choice would miss.
(push 1)
(assert-soft (= x 0) :weight 3)
(assert-soft (> x 4) :weight 2)
(assert-soft (= x 7))
(assert-soft (= x 7))
(assert-soft false :weight 9)
(check-sat) ;> sat
(get-value (x)) ;> ((x 7))
(check-sat-assuming ((< x 6))) ;> sat
(get-value (x)) ;> ((x 0))
(check-sat-assuming (a (< x x))) ;> unsat
(get-unsat-assumptions) ;> ((< x x))
(pop 1)

; Of three that exclude each other, the heaviest holds.
(push 1)
(assert-soft (= y 1) :weight 2)
(assert-soft (= y 2) :weight 3)
(assert-soft (= y 3) :weight 2)
(check-sat) ;> sat
(get-value (y)) ;> ((y 2))
(assert-soft a :id group) ;> (error "line 29 column 1: expected `(assert-soft term)` or `(assert-soft term :weight numeral)`")
(pop 1)

(push 1)
(assert (=> a (> x 0)))
(assert (=> b (and (> x 1) (> y 0))))
(assert (=> c (or (< x 0) (< y 0))))
(check-sat a c b) ;> unsat
(get-unsat-core) ;> (c b)
(get-model) ;> (error "line 38 column 1: model is not available, except straight after an answer `sat`")
(pop 1)

(assert (exists ((z Int)) (and (< 3 z) (< z x) a)))
(apply qe) ;> (goals (goal a (> x 4) :precision precise :depth 1))
(apply (then qe-light qe2)) ;> (goals (goal a (> x 4) :precision precise :depth 1))
(apply (then qe bit-blast)) ;> (error "line 44 column 17: unsupported tactic `bit-blast`")

; Kind 2's arrays are a declared sort with parameters.
(declare-sort FArray 2)
(declare-fun get ((FArray Int Int) Int) Int)
(declare-const s (FArray Int Int)) (declare-const t (FArray Int Int)) (declare-const u (FArray Int Bool))
(check-sat-assuming ((= s t) (< (get s x) (get t x)))) ;> unsat
(check-sat-assuming ((< (get s x) (get t x)))) ;> sat
(declare-const v (FArray Int)) ;> (error "line 52 column 18: unsupported sort `(FArray Int)`")
