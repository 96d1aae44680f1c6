; Products of variables: irrational models, the complete procedure, and integers.
(declare-const x Real) (declare-const y Real) (declare-const z Real)
(declare-const a Int) (declare-const b Int)
(check-sat-assuming ((= (* x x) 2.0) (> x 0.0))) ;> sat
(get-value (x (* x x))) ;> ((x (root-obj (+ (* 1 (^ x 2)) (- 2)) 2)) ((* x x) 2.0))
(check-sat-assuming ((= (* x x) 2.0) (= (* y y) 3.0) (= (* z z) 6.0) (distinct (* x y) z (- z)))) ;> unsat
(check-sat-assuming ((= (* x x) 2.0) (= (* y y) 3.0) (= (* z z) 6.0) (> (* x y) z) (> z 0.0))) ;> unsat
(check-sat-assuming ((< (+ (* x x x x) (* y y y y) 1.0) (* 2.0 x x y y)))) ;> unsat
(check-sat-assuming ((= (* a a) (* 2 b b)) (< 0 a 20))) ;> unsat
(check-sat-assuming ((= (* a b) 391) (< 1 a b))) ;> sat
(get-value (a b)) ;> ((a 17) (b 23))
