//! Certificates of random programs are accepted, and no damage makes one of them lie.

use super::{Generator, load};
use crate::analysis::{Certificate, CheckOptions, LoadOptions, Model, Verdict};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::format::{self, Evidence};
use crate::lustre::RuntimeChecks;
use crate::mc::Engine;
use crate::random::Random;

fn certify(model: &Model, engines: &[Engine], budget: &Budget) -> (Vec<Verdict>, Certificate) {
    let options = CheckOptions { engines: engines.to_vec(), ..CheckOptions::default() };
    let (properties, certificate) = model.certify(&options, budget, &mut |_| {});
    let certificate = Certificate::from_json(&certificate.to_json()).unwrap();
    (properties.into_iter().map(|property| property.verdict).collect(), certificate)
}

fn outcome(model: &Model, certificate: &Certificate) -> Result<(), Fault> {
    model.verify(certificate, &Budget::unlimited())?.overall()
}

#[test]
fn whatever_is_decided_of_the_whole_language_is_accepted() {
    let runtime_checks =
        RuntimeChecks { overflow: true, division: true, bounds: true, domain: true };
    let mut accepted = 0;
    for seed in 0..40 {
        let text = Generator::whole_language(seed);
        let (modular, compositional) = (seed % 3 == 0, seed % 4 == 0);
        let options =
            LoadOptions { runtime_checks, modular, compositional, ..LoadOptions::default() };
        let model = load(&text, &options);
        // The time-out only limits how much is decided, and then how much is checked.
        let brief = || Budget::with_timeout(std::time::Duration::from_millis(100));
        let (verdicts, certificate) = certify(&model, Engine::ALL, &brief());
        let claims = model.verify(&certificate, &brief()).unwrap().claims;
        assert_eq!(claims.len(), verdicts.iter().filter(|v| v.name() != "unknown").count());
        for claim in claims {
            assert!(!matches!(claim.outcome, Err(Fault::Rejected(_))), "{claim:?}\n{text}");
            accepted += usize::from(claim.outcome.is_ok());
        }
    }
    assert!(accepted > 0);
}

#[test]
fn each_engine_is_accepted_and_nothing_passes_for_a_model_with_another_verdict() {
    let (budget, mut turned) = (Budget::unlimited(), 0);
    for seed in 0..120 {
        let (text, mut random) = (Generator::finite_state(seed), Random::new(seed));
        let engine = [Engine::Induction, Engine::Ic3, Engine::Ic3ia][seed as usize % 3];
        let model = load(&text, &LoadOptions::default());
        let (verdicts, mut certificate) = certify(&model, &[engine], &budget);
        assert_eq!(outcome(&model, &certificate), Ok(()), "{text}");
        for (old, new) in [(" or ", " and "), ("true", "false"), ("false", "true"), ("not ", "")] {
            let places: Vec<usize> = text.match_indices(old).map(|found| found.0).collect();
            let Some(&at) = places.get(random.below(places.len() + 1)) else { continue };
            let changed = format!("{}{new}{}", &text[..at], &text[at + old.len()..]);
            let Ok(other) =
                Model::load("", changed.clone().into(), &LoadOptions::default(), &budget)
            else {
                continue;
            };
            let (found, own) = certify(&other, Engine::ALL, &budget);
            if found != verdicts {
                // Only the name of the property, which is its text, could give the change away.
                let name = |c: &Certificate| c.0.parts[0].claims[0].property.clone();
                let renamed = |text: &String| text.replace(&name(&certificate), &name(&own));
                let mut forged = Certificate::from_json(&renamed(&certificate.to_json())).unwrap();
                forged.0.sha256 = format::hash([&changed[..]]);
                assert!(matches!(outcome(&other, &forged), Err(Fault::Rejected(_))), "{changed}");
                turned += 1;
            }
        }
        if verdicts == [Verdict::Falsifiable] {
            let part = &mut certificate.0.parts[0];
            part.claims[0].evidence = Evidence::Invariant {};
            part.terms = vec![format!("name : {}", part.claims[0].property)];
            let depth = random.below(4);
            let distinct = (0..depth).map(|step| (step, depth)).collect();
            let state = part.same.values().take(random.below(3)).cloned().collect();
            part.lemmas = vec![format::Lemma {
                holds: vec![0],
                depth,
                distinct,
                state,
                instances: Vec::new(),
            }];
            assert!(matches!(outcome(&model, &certificate), Err(Fault::Rejected(_))), "{text}");
        }
    }
    assert!(turned > 5, "{turned}");
}
