; Cores that must be complete, the assertions, and names that are reserved words.
(declare-const p Bool)
(declare-const |assert| Bool)
(declare-const |NUMERAL| Bool)
(get-assertions) ;> ()
(push)
(assert (! p :named early))
(get-assertions) ;> (error "line 8 column 1: set `:produce-assertions` to true before asserting")
(set-option :produce-unsat-cores true)
(assert (! (not p) :named late))
(check-sat) ;> unsat
(get-unsat-core) ;> (early late)
(pop)
(set-option :produce-assertions true)
(assert (! (not (and p |assert|)) :named apart))
(push)
(assert  |NUMERAL|)
(get-assertions) ;> ((! (not (and p |assert|)) :named apart) |NUMERAL|)
(check-sat p |assert|) ;> unsat
(get-unsat-core) ;> (apart p |assert|)
(check-sat p) ;> sat
(get-model) ;> (
;>   (define-fun p () Bool true)
;>   (define-fun |assert| () Bool false)
;>   (define-fun |NUMERAL| () Bool true)
;> )
(pop)
(get-assertions) ;> ((! (not (and p |assert|)) :named apart))
