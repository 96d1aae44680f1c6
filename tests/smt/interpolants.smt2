; Each side applies the function to a variable of its own.
(declare-fun g (Real) Real)
(declare-const a Real) (declare-const b Real) (declare-const s Real)
(assert (! (and (<= s a) (<= a 1.0) (> (g a) 5.0)) :named A))
(assert (! (and (<= 1.0 b) (<= b s) (< (g b) 2.0)) :named B))
(check-sat) ;> unsat
(get-interpolants A B) ;> ((or (< s 1.0) (and (<= s 1.0) (> (g s) 5.0))))
