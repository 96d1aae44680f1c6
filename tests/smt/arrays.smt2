; Arrays: reads over writes, extensionality, constant and nested arrays, and models.
(set-logic QF_AUFLIA)
(declare-const a (Array Int Int))
(declare-const b (Array Int Int))
(declare-const i Int)
(declare-const j Int)
(declare-fun f ((Array Int Int)) Int)
(define-fun swap ((c (Array Int Int))) (Array Int Int) (store (store c i (select c j)) j (select c i)))
(check-sat-assuming ((distinct (swap (swap a)) a))) ;> unsat
(check-sat-assuming ((= (swap a) a) (distinct i j))) ;> sat
(check-sat-assuming ((= (select a i) (select a j)) (distinct (f a) (f (swap a))))) ;> unsat
(check-sat-assuming ((= (store a 1 5) ((as const (Array Int Int)) 5)) (= (select a 1) 2))) ;> sat
(get-value (a)) ;> ((a (store ((as const (Array Int Int)) 5) 1 2)))
(check-sat-assuming ((= (store ((as const (Array Int Int)) 0) i 1) ((as const (Array Int Int)) 1)))) ;> unsat
; Writes can cover a finite sort.
(declare-const p Bool)
(declare-const q Bool)
(define-fun zeros () (Array Bool Int) ((as const (Array Bool Int)) 0))
(define-fun filled () Bool (= (store (store zeros p 1) q 1) ((as const (Array Bool Int)) 1)))
(check-sat-assuming (filled)) ;> sat
(check-sat-assuming (filled (= p q))) ;> unsat
(declare-const m (Array Int (Array Int Int)))
(check-sat-assuming ((= (select m i) a) (= (select m j) b) (= i j) (< (select a 0) (select b 0)))) ;> unsat
(assert (= (select a p) 0)) ;> (error "line 24 column 13: `select` expects an index of the array's sort")

; Each of these holds if the sort has one element, so none may be refuted.
(reset)
(declare-sort U 0) (declare-const u U)
(check-sat-assuming ((forall ((a (Array Int U))) (= (select a 0) u)))) ;> unknown
(check-sat-assuming ((forall ((a (Array Int U)) (b (Array Int U))) (= a b)))) ;> unknown
(check-sat-assuming ((forall ((a (Array U Int))) (= (store a u 0) ((as const (Array U Int)) 0))))) ;> unknown
(declare-const b (Array U Int))
(check-sat-assuming ((forall ((x Int)) (= (store b u x) ((as const (Array U Int)) x))))) ;> unknown
