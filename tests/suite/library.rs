//! A user's own puzzle through the public interface.

use crate::common::*;
use strata::{Count, Engine, Format, Puzzle};

/// From n, go to n + 1 or to 3n, modulo a number: a directed graph.
struct Climb(u64);

impl Puzzle for Climb {
    type State = u64;

    fn name(&self) -> String {
        format!("climb {}", self.0)
    }
    fn starts(&self) -> Vec<u64> {
        vec![0]
    }
    fn successors(&self, n: u64, out: &mut Vec<u64>) {
        out.extend([(n + 1) % self.0, 3 * n % self.0]);
    }
    fn ranks(&self) -> Option<u64> {
        Some(self.0)
    }
}

#[test]
fn one_trait_gives_both_engines_checkpoints_and_export() {
    let plain =
        sizes(&plain_search(vec![0], usize::MAX, |&n| vec![(n + 1) % 100_003, 3 * n % 100_003]));
    for engine in [Engine::Dense, Engine::Sorted] {
        let sandbox = Sandbox::new();
        let count =
            |modulus| Count::new(Climb(modulus)).engine(engine).directory(sandbox.path("run"));
        let table = count(100_003).max_depth(2).run().unwrap();
        assert!(!table.is_complete() && table.antipodes() == ["2", "3"]);
        assert_eq!(table.export(Format::Csv), "depth,states\n0,1\n1,1\n2,2\n");
        sandbox.refuses(2, "resume run", "another program");

        let table = count(100_003).threads(3).memory(16 << 20).run().unwrap();
        assert!(table.is_complete() && table.layers() == plain && table.states() == 100_003);
        assert_eq!(layers(&sandbox.json("export run")), plain);
        assert!(count(7).run().is_err_and(|error| error.to_string().contains("another puzzle")));
        assert!(count(100_003).threads(0).run().is_err());
    }
}

/// A ring of 1,000 states under one name, in which the state `jump` also leads to 999.
struct Edited {
    jump: Option<u64>,
    is_reordered: bool,
}

impl Puzzle for Edited {
    type State = u64;

    fn name(&self) -> String {
        "edited".into()
    }
    fn starts(&self) -> Vec<u64> {
        vec![0]
    }
    fn successors(&self, n: u64, out: &mut Vec<u64>) {
        assert!(n < 600 || n == 999, "this state lies beyond the depth that is asked for");
        out.extend(self.is_reordered.then_some([n, (n + 1) % 1000]).into_iter().flatten());
        out.push((n + 1) % 1000);
        out.extend((self.jump == Some(n)).then_some(999));
    }
}

#[test]
fn a_run_is_refused_once_its_puzzle_behaves_differently() {
    let sandbox = Sandbox::new();
    let count = |jump, is_reordered, depth| {
        Count::new(Edited { jump, is_reordered })
            .directory(sandbox.path("run"))
            .max_depth(depth)
            .run()
    };
    assert_eq!(count(None, false, 500).unwrap().states(), 501);
    for jump in [0, 499] {
        let error = count(Some(jump), false, 500).err().unwrap().to_string();
        assert!(error.contains("successors have changed"), "{error}");
    }
    assert_eq!(count(None, true, 600).unwrap().states(), 601);
}
