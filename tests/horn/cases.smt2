; case: sat, a loop with a nullary predicate and a quoted name
(set-logic HORN)
(declare-fun start () Bool)
(declare-fun |loop head| (Int Int) Bool)
(assert start)
(assert (=> start (|loop head| 0 0)))
(assert (forall ((i Int) (s Int)) (=> (|loop head| i s) (|loop head| (+ i 1) (+ s 2)))))
(assert (not (exists ((i Int) (s Int)) (and (|loop head| i s) (< s i)))))
; case: unsat, two loops in a row, with a repeated argument
(declare-fun up (Int Int) Bool)
(declare-fun down (Int) Bool)
(assert (forall ((n Int) (unused Real)) (=> (>= n 3) (up 0 n))))
(assert (forall ((i Int) (n Int)) (=> (and (up i n) (< i n)) (up (+ i 1) n))))
(assert (forall ((n Int)) (=> (up n n) (down n))))
(assert (forall ((n Int)) (or (not (down n)) (down (- n 2)))))
(assert (forall ((n Int)) (=> (down n) (>= n 0))))
; case: sat, a procedure that is inlined twice
(declare-fun double (Real Real) Bool)
(declare-fun level (Real) Bool)
(assert (forall ((x Real)) (double x (* 2 x))))
(assert (level 1.0))
(assert (forall ((x Real) (y Real) (z Real)) (=> (and (level x) (double x y) (double y z)) (level (/ z 3)))))
(assert (forall ((x Real)) (=> (and (level x) (<= x 0.5)) false)))
; case: unsat, a tree
(declare-fun sum (Int) Bool)
(assert (sum 3))
(assert (forall ((a Int) (b Int)) (=> (and (sum a) (sum b)) (sum (+ a b 1)))))
(assert (not (sum 15)))
; case: unsat, a word wraps
(declare-fun count ((_ BitVec 4) Bool) Bool)
(assert (count #xd false))
(assert (forall ((w (_ BitVec 4)) (odd Bool)) (=> (count w odd) (count (bvadd w #x1) (not odd)))))
(assert (forall ((w (_ BitVec 4))) (=> (count w true) (bvugt w #x0))))
; case: sat, nothing derives the query's body
(declare-fun never (Int) Bool)
(declare-fun unused (Int) Bool)
(assert (unused 1))
(assert (forall ((n Int)) (=> (never n) (never (+ n 1)))))
(assert (forall ((n Int)) (not (never n))))
; case: unsat, a query without a predicate
(assert (forall ((n Int)) (> (mod n 3) 0)))
; case: not a Horn clause
(declare-fun p () Bool)
(declare-fun q () Bool)
(assert (or p q))
; case: sat, a loop that leaves one element alone
(declare-fun loop ((Array Int Int) Int) Bool)
(assert (forall ((a (Array Int Int))) (loop (store a 0 7) 1)))
(assert (forall ((a (Array Int Int)) (i Int)) (=> (loop a i) (loop (store a i i) (+ i 1)))))
(assert (forall ((a (Array Int Int)) (i Int)) (=> (loop a i) (= (select a 0) 7))))
; case: unsat, two heaps of arrays are merged
(define-sort Heap () (Array Int (Array Int Int)))
(declare-fun heap (Heap) Bool)
(assert (heap ((as const Heap) ((as const (Array Int Int)) 1))))
(assert (forall ((g Heap) (h Heap) (i Int))
  (=> (and (heap g) (heap h))
      (heap (store g i (store (select g i) 0 (+ (select (select g i) 0) (select (select h 5) 0))))))))
(assert (forall ((h Heap)) (=> (heap h) (< (select (select h 2) 0) 4))))
; case: not a non-zero constant
(assert (forall ((n Int)) (= (div n n) 1)))
; case: only predicates can be declared
(declare-fun f (Int) Int)
