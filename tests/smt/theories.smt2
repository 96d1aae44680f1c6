; Each theory, their mixtures, and what is derived from formulas.
(declare-const x Int) (declare-const y Int) (declare-const z Int) (declare-const r Real)
(declare-const w (_ BitVec 100)) (declare-const v (_ BitVec 8))
(declare-fun f (Int) (_ BitVec 8)) (declare-fun g ((_ BitVec 8)) Real)
(check-sat-assuming ((< x r) (< r (+ x 1)) (is_int r))) ;> unsat
(check-sat-assuming ((<= (- x y) 2) (<= (- y z) (- 3)) (<= (- z x) 0))) ;> unsat
(check-sat-assuming ((<= x y) (<= y x) (< (g (f x)) (g (f y))))) ;> unsat
(check-sat-assuming ((distinct (bvudiv w (bvsub w w)) (bvnot (_ bv0 100))))) ;> unsat
(check-sat-assuming ((= (+ (ubv_to_int v) 1) x) (= ((_ int2bv 8) x) #x00))) ;> sat
(get-value (x v)) ;> ((x 256) (v #b11111111))
(check-sat-assuming ((forall ((n Int)) (exists ((m Int)) (= n (* 2 m)))))) ;> unsat
(check-sat-assuming ((forall ((a Real)) (exists ((b Real)) (< a b (+ a 1)))))) ;> sat
(get-qe (exists ((a Real)) (and (< 0 a) (< a r)))) ;> (> r 0.0)
(get-qe (forall ((u (_ BitVec 8))) (bvule u #xff))) ;> true
(check-sat-assuming ((<= 0 x 5039) (not (exists ((a Int) (b Int) (c Int)) (and (<= 0 a 11) (<= 0 b 14) (<= 0 c 27) (= x (+ (* 420 a) (* 28 b) c))))))) ;> unsat
(assert (! (and (<= 3 x) (<= x y)) :named start))
(assert (! (= z (+ y 1)) :named step))
(assert (! (< z 4) :named goal))
(check-sat) ;> unsat
(get-interpolants start step goal) ;> ((> y 2) (> z 3))
