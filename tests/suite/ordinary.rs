//! Small inputs as users write them, each with its right result.

use crate::common::*;
use serde_json::Value;

/// A row without values is of an input that must be refused.
fn check_rows(folder: &str, rows: &str) {
    let sandbox = Sandbox::new();
    sandbox.copy(folder, ".");
    for row in rows.lines().skip(1) {
        let [arguments, field, values] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (results, outcome) = sandbox.json_lines(arguments);
        let found: Value = results.iter().map(|result| result[field].clone()).collect();
        let expected: Value = serde_json::from_str(values).unwrap();
        assert_eq!(found, expected, "{arguments}\n{}", outcome.stderr);
        assert!(!results.is_empty() || outcome.status == 2, "{arguments}\n{}", outcome.stderr);
    }
}

#[test]
fn every_row_of_the_expected_results_holds() {
    check_rows("ordinary", include_str!("../data/ordinary/expected.tsv"));
}

#[test]
fn slow_every_row_of_the_dialects_holds() {
    check_rows("dialects", include_str!("../data/dialects/expected.tsv"));
}
