; Floats: constants, corners, rounding modes, conversions and models.
(set-logic QF_FP)
(declare-const x Float32)
(declare-const m RoundingMode)
(define-fun tenth () Float32 ((_ to_fp 8 24) RNE 0.1))
(define-fun one () Float32 (fp #b0 #x7f #b00000000000000000000000))
(check-sat-assuming ((not (fp.eq x x)))) ;> sat
(get-value (x)) ;> ((x (_ NaN 8 24)))
(check-sat-assuming ((fp.eq x (_ +zero 8 24)) (distinct x (_ +zero 8 24)))) ;> sat
(get-value (x)) ;> ((x (fp #b1 #b00000000 #b00000000000000000000000)))
(check-sat-assuming ((fp.isNegative (fp.sub m tenth tenth)))) ;> sat
(get-value (m)) ;> ((m RTN))
(get-value ((fp.to_real tenth))) ;> (((fp.to_real tenth) (/ 13421773.0 134217728.0)))
(get-value (((_ fp.to_sbv 4) RTP (fp.neg tenth)))) ;> ((((_ fp.to_sbv 4) RTP (fp.neg tenth)) #b0000))
; A sum absorbs what is small, but never moves against it.
(check-sat-assuming ((fp.lt one x) (not (fp.isInfinite x)) (= (fp.add RNE x one) x))) ;> sat
(check-sat-assuming ((fp.lt (fp.add m x one) x))) ;> unsat
; Of opposite zeros either is the least, but always the same one.
(check-sat-assuming ((fp.isNegative (fp.min (_ +zero 8 24) (_ -zero 8 24))))) ;> sat
(check-sat-assuming ((fp.isPositive (fp.min (_ +zero 8 24) (_ -zero 8 24))))) ;> sat
(check-sat-assuming ((= x (_ -zero 8 24)) (distinct (fp.min (_ +zero 8 24) x) (fp.min (_ +zero 8 24) (_ -zero 8 24))))) ;> unsat
(declare-const r Real)
(check-sat-assuming ((< 0.99999998 r 1.00000005) (distinct ((_ to_fp 8 24) RNE r) one))) ;> unsat
(check-sat-assuming ((< 0.99999998 r 1.00000006) (distinct ((_ to_fp 8 24) RNE r) one))) ;> sat
(assert (fp.lt x (_ +oo 11 53))) ;> (error "line 25 column 10: `fp.lt` expects floats of one format")
(assert (fp.isNaN (fp.add x x))) ;> (error "line 26 column 20: `fp.add` expects a rounding mode first")
(declare-const y (_ FloatingPoint 1 8)) ;> (error "line 27 column 18: a float has 2 to 60 bits of exponent, and 2 to 4096 of significand")
