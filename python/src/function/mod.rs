//! A puzzle whose moves are a function of the user's.

mod callback;
mod compiled;
mod layout;

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use bytemuck::{cast_slice, pod_collect_to_vec};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use strata::{Batches, Custom, Goal, Graph, Notation, Puzzle, State};

pub use callback::Callback;
pub use compiled::claim_exception;
pub use layout::Layout;

use crate::errors::choose;
use crate::jobs::call;
use crate::problem::Problem;

const GRAPHS: [(&str, Graph); 4] = [
    ("directed", Graph::Directed),
    ("reversible", Graph::Reversible),
    ("bipartite", Graph::Bipartite),
    ("graded", Graph::Graded),
];

/// What the package has made of the arguments of `Puzzle.from_function`.
#[derive(FromPyObject)]
struct Parts {
    name: String,
    revision: String,
    graph: String,
    layout: Layout,
    start: Vec<i64>,
    /// The entries of the goals, if they are listed.
    goals: Option<Vec<i64>>,
    successors: Py<Callback>,
    /// Returns those of its states that are goals.
    goal_filter: Option<Py<Callback>>,
    canonical: Option<Py<Callback>>,
}

impl Parts {
    fn canonical(&self, states: Vec<u64>) -> PyResult<Vec<u64>> {
        let Some(canonical) = &self.canonical else { return Ok(states) };
        let mut forms = Vec::new();
        canonical.get().call(&self.layout, &states, &mut forms)?;
        Ok(forms)
    }

    /// The packed canonical form of each of the `rows`.
    fn states(&self, rows: &[i64]) -> PyResult<Vec<u64>> {
        let mut states = Vec::new();
        self.layout.pack(rows, &mut states)?;
        self.canonical(states)
    }
}

struct Rules {
    parts: Parts,
    graph: Graph,
    start: Vec<u64>,
    goals: Option<Vec<u64>>,
    /// The first exception. No function is called after it.
    failure: OnceLock<PyErr>,
}

/// Each job gets its own, so that an exception ends only the job that met it.
#[pyclass(frozen)]
pub struct Function(Arc<Rules>);

/// Calls `$work` with the library's puzzle for the size of the states.
macro_rules! with_puzzle {
    ($rules:expr, $work:expr) => {
        match $rules.parts.layout.words {
            1 => $work(Packed::<u64>::custom($rules)),
            2 => $work(Packed::<u128>::custom($rules)),
            4 => $work(Packed::<[u64; 4]>::custom($rules)),
            8 => $work(Packed::<[u64; 8]>::custom($rules)),
            _ => $work(Packed::<[u64; 32]>::custom($rules)),
        }
    };
}

#[pymethods]
impl Function {
    #[new]
    fn new(parts: Parts) -> PyResult<Self> {
        let (graph, start) = (choose("graph", &parts.graph, &GRAPHS)?, parts.states(&parts.start)?);
        let goals = parts.goals.as_ref().map(|goals| parts.states(goals)).transpose()?;
        Ok(Self(Arc::new(Rules { parts, graph, start, goals, failure: OnceLock::new() })))
    }

    fn problem(&self) -> Problem {
        Problem(with_puzzle!(&self.0, strata::Problem::from))
    }

    fn test_graph(&self, py: Python) -> PyResult<()> {
        let rules = Arc::clone(&self.0);
        call(py, move |_| with_puzzle!(&rules, |custom: Custom<_>| custom.test_graph()))
    }

    /// The exception that one of the functions has raised, if any.
    fn failure(&self, py: Python) -> Option<PyErr> {
        self.0.failure.get().map(|failure| failure.clone_ref(py))
    }

    /// The library's vectors of some rows: the halves of a state's words, the most significant first.
    fn vectors<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray1<i64>,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let mut halves: Vec<u32> = pod_collect_to_vec(&self.0.parts.states(rows.as_slice()?)?);
        self.reverse_each(&mut halves);
        Ok(halves.into_pyarray(py))
    }

    fn rows<'py>(
        &self,
        py: Python<'py>,
        vectors: PyReadonlyArray1<u32>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let mut halves = vectors.as_slice()?.to_vec();
        self.reverse_each(&mut halves);
        Ok(self.0.parts.layout.unpack(&pod_collect_to_vec(&halves)).into_pyarray(py))
    }

    /// The number of entries in one of the library's vectors.
    fn vector_width(&self) -> usize {
        2 * self.0.parts.layout.words
    }
}

impl Function {
    fn reverse_each(&self, vectors: &mut [u32]) {
        vectors.chunks_mut(self.vector_width()).for_each(<[u32]>::reverse);
    }
}

struct Packed<S>(Arc<Rules>, PhantomData<S>);

impl<S: State> Packed<S> {
    fn custom(rules: &Arc<Rules>) -> Custom<Self> {
        let custom =
            Custom::new(Self(Arc::clone(rules), PhantomData)).with_batches().with_notation();
        let has_goal = rules.goals.is_some() || rules.parts.goal_filter.is_some();
        if has_goal { custom.with_goal() } else { custom }
    }

    /// The words that `work` gives, or none once it has failed.
    fn attempt(&self, work: impl FnOnce(&Parts) -> PyResult<Vec<u64>>) -> Vec<u64> {
        if self.0.failure.get().is_none() {
            match work(&self.0.parts) {
                Ok(words) => return words,
                Err(exception) => drop(self.0.failure.set(exception)),
            }
        }
        Vec::new()
    }
}

fn states<S: State>(words: &[u64]) -> impl Iterator<Item = S> {
    cast_slice(words).chunks_exact(size_of::<S>()).map(bytemuck::pod_read_unaligned)
}

impl<S: State> Puzzle for Packed<S> {
    type State = S;

    fn name(&self) -> String {
        self.0.parts.name.clone()
    }

    fn revision(&self) -> Option<String> {
        Some(self.0.parts.revision.clone())
    }

    fn starts(&self) -> Vec<S> {
        states(&self.0.start).collect()
    }

    fn successors(&self, state: S, out: &mut Vec<S>) {
        self.successors_of_all(&[state], out);
    }

    fn graph(&self) -> Graph {
        self.0.graph
    }

    fn describe(&self, state: S) -> String {
        self.0.parts.layout.write(cast_slice(&[state]))
    }
}

impl<S: State> Batches for Packed<S> {
    fn batch_size(&self) -> usize {
        self.0.parts.successors.get().batch_size(&self.0.parts.layout)
    }

    fn successors_of_all(&self, parents: &[S], out: &mut Vec<S>) {
        let words = self.attempt(|parts| {
            let mut words = Vec::with_capacity(size_of_val(parents));
            parts.successors.get().call(&parts.layout, cast_slice(parents), &mut words)?;
            parts.canonical(words)
        });
        out.extend(states::<S>(&words));
    }

    fn failure(&self) -> Option<String> {
        self.0.failure.get().map(|_| format!("a function of {} has failed", self.name()))
    }
}

impl<S: State> Goal for Packed<S> {
    fn is_goal(&self, state: S) -> bool {
        self.goal_among(&[state]).is_some()
    }

    fn goal_among(&self, candidates: &[S]) -> Option<S> {
        let (candidates, size): (&[u64], _) = (cast_slice(candidates), size_of::<S>() / 8);
        if let Some(goals) = &self.0.goals {
            let is_listed = |state: &&[u64]| goals.chunks_exact(size).any(|goal| goal == *state);
            return states(candidates.chunks_exact(size).find(is_listed)?).next();
        }
        let (filter, mut goals) = (self.0.parts.goal_filter.as_ref()?.get(), Vec::new());
        states(
            &self.attempt(|parts| {
                filter.call(&parts.layout, candidates, &mut goals).map(|()| goals)
            }),
        )
        .next()
    }

    fn goals(&self) -> Option<Vec<S>> {
        Some(states(self.0.goals.as_ref()?).collect())
    }
}

impl<S: State> Notation for Packed<S> {
    fn move_name(&self, _state: S, index: usize) -> String {
        index.to_string()
    }

    fn parse(&self, text: &str) -> Option<S> {
        let state = self.0.parts.layout.read(text)?;
        states(&self.attempt(|parts| parts.canonical(state))).next()
    }
}
