; Declarations, definitions, levels, models and cores.
(set-option :produce-unsat-cores true)
(set-option :no-such-option 1) ;> unsupported
(set-logic ALL)
(define-sort Byte () (_ BitVec 8))
(declare-const x Int)
(declare-fun |the rate| () Real)
(declare-const w Byte)
(declare-const p Bool)
(define-fun twice ((n Int)) Int (* 2 n))
(assert (= (twice x) (- 6)))
(assert (= (* 2 |the rate|) x))
(assert (let ((x w) (w x)) (= x ((_ int2bv 8) w))))
(assert (! (= p (> x 0)) :named sign))
(check-sat) ;> sat
(get-value (x (+ x 1) ((_ extract 3 0) w))) ;> ((x (- 3)) ((+ x 1) (- 2)) (((_ extract 3 0) w) #b1101))
(get-assignment) ;> ((sign true))
(get-model) ;> (
;>   (define-fun x () Int (- 3))
;>   (define-fun |the rate| () Real (- (/ 3.0 2.0)))
;>   (define-fun w () (_ BitVec 8) #b11111101)
;>   (define-fun p () Bool false)
;> )
(push 3)
(declare-const y Int)
(assert (! (> y 5) :named high))
(assert (! (< y 100) :named loose))
(assert (! (< y x) :named low))
(check-sat) ;> unsat
(get-unsat-core) ;> (high low)
(pop 1)
(get-info :assertion-stack-levels) ;> (:assertion-stack-levels 2)
(declare-const y Bool)
(check-sat-assuming ((not y) p)) ;> unsat
(get-unsat-assumptions) ;> (p)
(check-sat) ;> sat
(assert false)
(reset-assertions)
(check-sat) ;> sat
(set-option :print-success true) ;> success
(echo "a ""quoted"" word") ;> "a ""quoted"" word"
(exit) ;> success
(check-sat)
