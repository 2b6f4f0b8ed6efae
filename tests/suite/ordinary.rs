//! Small inputs as users write them, each with its right result.

use crate::common::*;
use serde_json::Value;

#[test]
fn every_row_of_the_expected_results_holds() {
    let sandbox = Sandbox::new();
    sandbox.copy("ordinary", ".");
    for row in include_str!("../data/ordinary/expected.tsv").lines().skip(1) {
        let [arguments, field, values] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (results, outcome) = sandbox.json_lines(arguments);
        let found: Value = results.iter().map(|result| result[field].clone()).collect();
        assert_eq!(
            found,
            serde_json::from_str::<Value>(values).unwrap(),
            "{arguments}\n{}",
            outcome.stderr
        );
    }
}
