//! The model, the generator and the parser, with no adapter.

use super::model::Model;
use super::*;

const ANYTHING: Features = Features {
    rectangles: true,
    buffers: true,
    graphs: true,
    gated: false,
    lifetimes: false,
    beyond_spec: true,
};

#[test]
fn the_model_runs_a_pattern_on_across_rows() {
    let script = Builder::script(|script| {
        let [first, second] = [9, 4].map(|size| script.allocation(Storage::Host, size));
        script.push(first, Source::Bytes(vec![0]), [8, 1, 1]);
        script.push(first.plus(1).pitched(3), Source::Ramp(3, 1), [2, 3, 1]);
        script.push(second.pitched(2), Source::Copy(first.plus(2).pitched(3)), [2, 2, 1]);
    });
    let mut model = Model::before(&script);
    model.advance(&script);
    assert_eq!(model.0, [vec![0, 1, 2, 0, 3, 1, 0, 2, 3], vec![2, 0, 1, 0]]);
}

#[test]
fn every_script_of_the_suite_is_valid() {
    for case in crate::all_cases(crate::Seeds { first: 1, count: 100 }) {
        let crate::case::Body::Scripts(scripts) = case.body else { continue };
        for script in scripts() {
            script.validate().unwrap_or_else(|error| panic!("{}: {error}", case.name));
            assert!(script.ops().count() > 0, "{}", case.name);
        }
    }
}

#[test]
fn fuzz_a_script_that_is_taken_has_a_meaning() {
    let samples = [1, 2, 3].map(|seed| {
        let mut script = generate(seed, ANYTHING);
        script.steps.truncate(2);
        serde_json::to_string(&script).unwrap()
    });
    urchin_testkit::fuzz_text(&samples.each_ref().map(String::as_str), |json| {
        let Ok(script) = json.parse::<Script>() else { return };
        assert_eq!(serde_json::to_string(&script).unwrap().parse::<Script>().unwrap(), script);
        if script.memories.iter().all(|memory| memory.1 < 1 << 22) {
            Model::before(&script).advance(&script);
        }
    });
}
